package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/undo-engine/undo/bench/meter"
)

// A report is all that a run measured, and the shape of results.json.
type report struct {
	Date     time.Time  `json:"date"`
	Machine  string     `json:"machine"`
	Seed     uint64     `json:"seed"`
	Tools    []toolInfo `json:"tools"`
	Trees    []tree     `json:"trees"`
	Rows     []*row     `json:"rows"`
	Restores int        `json:"restores_verified"`
	Notes    []string   `json:"notes,omitempty"`
}

type toolInfo struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Peer    bool   `json:"peer"`
	Watcher bool   `json:"watcher"`
	Method  string `json:"method"`
}

// A row is one measure on one tree. Less is better in all of them.
type row struct {
	Tree    string           `json:"tree"`
	Measure string           `json:"measure"`
	Unit    unit             `json:"unit"`
	Cells   map[string]*cell `json:"tools"`
}

type cell struct {
	Median  float64   `json:"median"`
	Samples []float64 `json:"samples"`
	// Multiple is, for undo, the best peer's median over its own. Without a
	// watcher it stands against the peers that have none.
	Multiple float64 `json:"multiple,omitempty"`
	BestPeer string  `json:"best_peer,omitempty"`
}

type unit string

const (
	seconds unit = "seconds"
	size    unit = "bytes"
	ratio   unit = "ratio"
)

// format gives three significant digits.
func (u unit) format(value float64) string {
	number := func(v float64) string {
		decimals := 2
		if magnitude := math.Abs(v); magnitude >= 99.95 {
			decimals = 0
		} else if magnitude >= 9.995 {
			decimals = 1
		}
		return strconv.FormatFloat(v, 'f', decimals, 64)
	}
	switch {
	case u == ratio:
		return number(value) + "x"
	case u == size:
		scaled, prefix := humanize.ComputeSI(value)
		return number(scaled) + " " + prefix + "B"
	case value < 1:
		return number(value*1000) + " ms"
	}
	return number(value) + " s"
}

func newReport(opts options) *report {
	machine := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if model := meter.ProcField("/proc/cpuinfo", "model name"); model != "" {
		machine += fmt.Sprintf(" of %s, %s of memory", model, size.format(float64(meter.ProcBytes("/proc/meminfo", "MemTotal"))))
	}
	return &report{Date: time.Now().UTC().Truncate(time.Second), Machine: machine, Seed: opts.seed}
}

func (r *report) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
}

// find returns a row, or nil.
func (r *report) find(tree, measure string) *row {
	for _, w := range r.Rows {
		if w.Tree == tree && w.Measure == measure {
			return w
		}
	}
	return nil
}

func (r *report) add(tree, measure string, u unit, tool string, sample float64) {
	w := r.find(tree, measure)
	if w == nil {
		w = &row{Tree: tree, Measure: measure, Unit: u, Cells: map[string]*cell{}}
		r.Rows = append(r.Rows, w)
	}
	if w.Cells[tool] == nil {
		w.Cells[tool] = new(cell)
	}
	c := w.Cells[tool]
	c.Samples = append(c.Samples, sample)
	sorted := slices.Sorted(slices.Values(c.Samples))
	c.Median = (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// median is 0 if the row is nil or lacks the tool.
func (w *row) median(tool string) float64 {
	if w == nil || w.Cells[tool] == nil {
		return 0
	}
	return w.Cells[tool].Median
}

// compare sets each of undo's cells against the best peer.
func (r *report) compare() {
	for _, w := range r.Rows {
		for _, own := range r.Tools {
			if own.Peer || w.Unit == ratio || w.median(own.Name) <= 0 {
				continue
			}
			c := w.Cells[own.Name]
			for _, peer := range r.Tools {
				multiple := w.median(peer.Name) / c.Median
				if peer.Peer && (own.Watcher || !peer.Watcher) && multiple > 0 && (c.BestPeer == "" || multiple < c.Multiple) {
					c.Multiple, c.BestPeer = multiple, peer.Name
				}
			}
		}
	}
}

// write saves the three forms of the report in dir, and prints the table.
func (r *report) write(dir string, stdout io.Writer) error {
	r.compare()
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	table := r.markdown()
	_, err = stdout.Write(table)
	return errors.Join(err,
		os.WriteFile(filepath.Join(dir, "results.md"), table, 0o644),
		os.WriteFile(filepath.Join(dir, "results.json"), append(data, '\n'), 0o644),
		os.WriteFile(filepath.Join(dir, "results.svg"), r.chart(), 0o644))
}
