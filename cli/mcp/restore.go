package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/undo-engine/undo/refs"
	"github.com/undo-engine/undo/turnlog"
)

// These keep a restore of a whole tree from filling the model's context.
const (
	maxFiles      = 50
	maxNotCovered = 10
)

type report struct {
	DryRun bool `json:"dryRun,omitempty"`
	// Complete is false if a file that should have gone back did not.
	Complete bool `json:"complete"`
	// TookBack holds the keys of the turns taken back.
	TookBack []string               `json:"tookBack,omitempty"`
	Counts   map[turnlog.Action]int `json:"counts"`
	// Files lists first those that were left alone.
	Files      []turnlog.RestoredFile `json:"files"`
	MoreFiles  int                    `json:"moreFiles,omitempty"`
	NotCovered []string               `json:"notCovered,omitempty"`
	Warnings   []string               `json:"warnings,omitempty"`
	Next       []string               `json:"next,omitempty"`
}

func (c caller) restore(ctx context.Context, args arguments) (report, error) {
	if args.Action == actionRedo {
		if args.Turn != nil && args.Turn != "last" || args.ID != "" {
			return report{}, errors.New("redo takes back the latest restore, and takes no turn or id; to take back another, restore it")
		}
		result, err := c.engine.Redo(ctx, turnlog.RedoRequest{Session: c.session, DryRun: args.DryRun, Force: args.Force})
		return reportOf(result, args), err
	}
	ref, err := args.ref()
	if err != nil {
		return report{}, err
	}
	result, err := c.engine.Revert(ctx, turnlog.RevertRequest{
		Ref: ref, Session: c.session, DryRun: args.DryRun, Force: args.Force, Unsure: args.Unsure,
	})
	return reportOf(result, args), err
}

// ref spells the chosen turn or change for the engine. Nothing that the model
// writes reaches the wider grammar of refs, such as a range.
func (a arguments) ref() (string, error) {
	if a.ID != "" {
		if ref, _ := refs.Parse(a.ID); ref.Change == 0 {
			return "", fmt.Errorf(`id is %q; use one from the list, such as "14.2"`, a.ID)
		}
		return a.ID, nil
	}
	turn, _ := a.Turn.(string)
	if count, ok := a.Turn.(float64); ok {
		turn = strconv.FormatFloat(count, 'f', -1, 64)
	}
	number, isKey := strings.CutPrefix(turn, "@")
	switch count, err := strconv.Atoi(turn); {
	case turn == "" || turn == "last" || count == 1:
		return "turn", nil
	case count > 1 && err == nil:
		return "turn~" + strconv.Itoa(count-1), nil
	case isKey && isCount(number):
		return number, nil
	}
	return "", fmt.Errorf(`turn is %q; use "last", a count from 1, or a key from the list, such as "@14"`, turn)
}

func isCount(text string) bool {
	n, err := strconv.ParseUint(text, 10, 31)
	return err == nil && n > 0
}

func reportOf(result turnlog.RestoreResult, args arguments) report {
	r := report{DryRun: result.DryRun, Complete: !result.Incomplete, Counts: map[turnlog.Action]int{}, Warnings: result.Warnings}
	for _, target := range result.Targets {
		r.TookBack = append(r.TookBack, keyOf(target.Number))
	}
	var written, left []turnlog.RestoredFile
	for _, file := range result.Files {
		r.Counts[file.Action]++
		if file.Action.Wrote() {
			written = append(written, file)
		} else {
			left = append(left, file)
		}
	}
	r.Files = append(append([]turnlog.RestoredFile{}, left...), written...)
	r.Files = r.Files[:min(len(r.Files), maxFiles)]
	r.MoreFiles = len(result.Files) - len(r.Files)
	for _, uncovered := range result.NotCovered[:min(len(result.NotCovered), maxNotCovered)] {
		r.NotCovered = append(r.NotCovered, uncovered.Path)
	}

	if len(written) > 0 && !result.DryRun {
		r.Next = append(r.Next, "Read these files again before you edit them.")
	}
	for _, option := range []string{"force", "unsure", "outside"} {
		if slices.ContainsFunc(left, func(file turnlog.RestoredFile) bool { return file.Needs == option }) {
			r.Next = append(r.Next, advice(option, args.ID, r.TookBack))
		}
	}
	return r
}

// advice names the turn by key, since "last" now means this very restore.
func advice(option, id string, tookBack []string) string {
	switch {
	case option == "outside":
		return "Files outside the workspace go back only if the user runs `undo revert --outside`."
	case id != "":
		return fmt.Sprintf(`If the user agrees, include the files that need it with {"action":"restore","id":%q,%q:true}.`, id, option)
	case len(tookBack) > 0:
		return fmt.Sprintf(`If the user agrees, include the files that need it with {"action":"restore","turn":%q,%q:true}.`, tookBack[0], option)
	}
	return fmt.Sprintf("If the user agrees, list the turns and restore this one by its key with %s.", option)
}
