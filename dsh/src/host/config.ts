import Schema from '@deepseek-ai/schemastery'

/** The settings in cordis.patch.yml. One that is unset is left to the engine's config.toml and defaults. */
export interface Config {
  maxSnapshots?: number
  maxFileBytes?: number
  onlyToolWrites?: boolean
  listFilesPerTurn?: number
  debug?: boolean
  timeoutSeconds: number
}

export const Config: Schema<Partial<Config>, Config> = Schema.object({
  maxSnapshots: Schema.natural().min(1).description('How many turns to keep.'),
  maxFileBytes: Schema.natural().min(1).description('Larger files are not recorded.'),
  onlyToolWrites: Schema.boolean().description('Record only the files that tools name.'),
  listFilesPerTurn: Schema.natural().min(1).description('How many changes a list shows for each turn.'),
  debug: Schema.boolean().description('Print every engine call.'),
  timeoutSeconds: Schema.natural().min(1).max(3600).default(60).description('The longest wait for a snapshot.'),
})

const ENGINE_NAMES = {
  maxSnapshots: 'max_turns',
  maxFileBytes: 'max_file_size',
  onlyToolWrites: 'only_tool_writes',
  listFilesPerTurn: 'list_files_per_turn',
  debug: 'debug',
} as const

/** Refuses a misspelt setting, which the schema would let pass without effect. */
export function checkNames(config: Config): void {
  const known = Object.keys(Config.dict ?? {})
  const unknown = Object.keys(config).find((name) => !known.includes(name))
  if (unknown) throw new Error(`undo has no setting "${unknown}"; cordis.patch.yml may set ${known.join(', ')}`)
}

/** The flags that hand the settings to the engine. For these values, JSON is also TOML. */
export function settingFlags(config: Config, exclude: string[]): string[] {
  const settings = Object.entries(ENGINE_NAMES).map(([name, key]) => [key, config[name as keyof Config]] as const)
  return [...settings, ['exclude', exclude] as const]
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([key, value]) => `--set=${key}=${JSON.stringify(value)}`)
}
