package hooks

import "strings"

// PatchPaths returns the paths that a patch in the apply_patch format of Codex
// and OpenCode adds, updates, deletes or moves to, as the patch spells them.
func PatchPaths(patch string) []string {
	var paths []string
	updating := false
	for line := range strings.Lines(patch) {
		// A header may be indented, except in an update, where a leading space
		// marks a line of the file.
		if !updating {
			line = strings.TrimSpace(line)
		}
		header, isHeader := strings.CutPrefix(line, "*** ")
		if !isHeader {
			continue
		}
		switch verb, path, _ := strings.Cut(header, ":"); verb {
		case "Add File", "Delete File", "Update File", "Move to":
			updating = verb == "Update File" || verb == "Move to"
			if path = strings.TrimSpace(path); path != "" {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// isWrappedPatch reports whether a shell command is just apply_patch with a
// here-document.
func isWrappedPatch(command string) bool {
	_, delimiter, _ := strings.Cut(command, "\n*** End Patch\n")
	return strings.HasPrefix(command, "apply_patch") && len(strings.Fields(delimiter)) == 1
}
