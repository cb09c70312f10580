// Package e2e runs the real Claude Code, Codex, Gemini CLI and OpenCode against
// a scripted model, after a real "undo install". Start at e2e_test.go.
//
// It needs Linux, the build tag e2e and the clients that package.json pins.
// The script .ci/agents installs those and runs it.
package e2e
