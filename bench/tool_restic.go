package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
)

type resticTool struct {
	*shell
	noDaemon
	latest string
}

func openRestic(sh *shell, _ bool) tool {
	r := &resticTool{shell: sh}
	sh.env = []string{"RESTIC_REPOSITORY=" + r.storeDir(), "RESTIC_PASSWORD=bench"}
	return r
}

func (r *resticTool) storeDir() string { return filepath.Join(r.home, "restic") }
func (r *resticTool) create() error    { return r.run("init") }

func (r *resticTool) snapshot() error {
	out, err := r.pipe("", "backup", "--quiet", "--json", "--no-scan", ".")
	if err != nil {
		return err
	}
	var summary struct {
		ID string `json:"snapshot_id"`
	}
	err = json.Unmarshal([]byte(out), &summary)
	r.latest = summary.ID
	return err
}

func (r *resticTool) keep() (string, error) { return r.latest, nil }

func (r *resticTool) restore(name string, changed []string) error {
	if err := r.snapshot(); err != nil {
		return err
	}
	args := []string{"restore", name, "--quiet", "--target", ".", "--overwrite", "if-changed"}
	if len(changed) <= fewPaths {
		literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
		for _, path := range changed {
			args = append(args, "--include", "/"+literal.Replace(path))
		}
	}
	return r.run(args...)
}

func (r *resticTool) compact() error { return r.run("prune", "--quiet") }
