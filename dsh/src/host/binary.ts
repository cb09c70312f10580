/** Where the package keeps the engine for a platform, in Node's names. */
export function binaryPath(platform: string, arch: string): string {
  return `bin/${platform}-${arch}/undo${platform === 'win32' ? '.exe' : ''}`
}
