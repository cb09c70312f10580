package mcp

import (
	"context"
	"strconv"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
)

// labelWidth is enough of a prompt to recognise its turn.
const labelWidth = 120

type listing struct {
	Turns    []listedTurn `json:"turns"`
	Warnings []string     `json:"warnings,omitempty"`
}

type listedTurn struct {
	// Turn counts from the newest, and so shifts with each new turn. Key does not.
	Turn       int            `json:"turn"`
	Key        string         `json:"key"`
	Kind       string         `json:"kind"`
	Label      string         `json:"label"`
	Age        string         `json:"age"`
	RevertedBy string         `json:"revertedBy,omitempty"`
	Counts     turnlog.Counts `json:"counts"`
	Changes    []listedChange `json:"changes"`
	// MoreChanges counts those left out of Changes.
	MoreChanges int `json:"moreChanges,omitempty"`
}

type listedChange struct {
	ID     string `json:"id"`
	Path   string `json:"path"`
	Status string `json:"status"`
	Unsure bool   `json:"unsure,omitempty"`
}

func keyOf(number int) string { return "@" + strconv.Itoa(number) }

func (c caller) list(ctx context.Context, limit int) (listing, error) {
	log, err := c.engine.Log(ctx, turnlog.LogRequest{Limit: limit, Session: c.session, Changes: true})
	if err != nil {
		return listing{}, err
	}
	result := listing{Turns: []listedTurn{}, Warnings: log.Warnings}
	for i, turn := range log.Turns {
		listed := listedTurn{
			Turn: i + 1, Key: keyOf(turn.Number), Kind: turn.Kind, Label: render.Summary(turn.Label, labelWidth),
			Age: render.Age(turn.Began), Counts: turn.Counts, Changes: []listedChange{}, MoreChanges: turn.MoreChanges,
		}
		if turn.RevertedBy != 0 {
			listed.RevertedBy = keyOf(turn.RevertedBy)
		}
		for _, change := range turn.Changes {
			listed.Changes = append(listed.Changes, listedChange{change.ID, change.Path, change.Status, change.Unsure})
		}
		result.Turns = append(result.Turns, listed)
	}
	return result, nil
}
