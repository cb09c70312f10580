package cas

// SetAsideDir, in the store's directory, holds the files that a salvage replaced.
const SetAsideDir = "damaged"
