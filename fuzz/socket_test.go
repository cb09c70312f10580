package fuzz_test

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// The input follows the byte that announces a call.
func FuzzSocketMessage(f *testing.F) {
	for name, request := range map[string]any{
		"snapshot":   turnlog.SnapshotRequest{Label: "l", Tag: "t"},
		"begin":      turnlog.BeginRequest{Session: "s", Key: "k", Tools: true},
		"tool begin": turnlog.ToolRequest{Session: "s", Call: "c", Paths: []string{"d/f"}},
		"tool end":   turnlog.ToolRequest{Session: "s", Call: "c"},
		"tag":        turnlog.TagRequest{Name: "t", Ref: "1", Delete: true},
		"log":        turnlog.LogRequest{Limit: -1, All: true, Paths: []string{"d"}, Files: true},
		"diff":       turnlog.DiffRequest{From: "1", To: "turn~1"},
		"cat":        turnlog.CatRequest{Ref: "1", Path: "d/f"},
		"checkout":   turnlog.CheckoutRequest{Ref: "1", Paths: []string{"d"}},
		"revert":     turnlog.RevertRequest{Ref: "1..", Session: "s", DryRun: true},
		"gc":         turnlog.GCRequest{Max: 1, MaxSize: 1},
		"forget":     turnlog.ForgetRequest{Paths: []string{"x"}},
		"redo":       "a request of the wrong type",
		"unknown":    turnlog.EndRequest{},
	} {
		var message bytes.Buffer
		encoder := gob.NewEncoder(&message)
		if err := errors.Join(encoder.Encode(name), encoder.Encode(request)); err != nil {
			f.Fatal(err)
		}
		f.Add(message.Bytes())
	}
	f.Add([]byte("\xfc\x3f\xff\xff\xff")) // it claims a gigabyte
	ws := workspace.Workspace{Home: workspace.Home{Dir: workspace.Resolve(f.TempDir())}, Root: smallWorkspace(f)}
	// No mutant may name, and so read or restore, a file of this machine.
	if err := os.WriteFile(ws.Home.ConfigFile(), []byte(`exclude = ["/"]`), 0o600); err != nil {
		f.Fatal(err)
	}
	service := serveHere(f, ws, turnlog.Options{})
	if _, err := service.Snapshot(f.Context(), turnlog.SnapshotRequest{}); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: ws.RunFile("sock"), Net: "unix"})
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		_, _ = conn.Write(append([]byte{'c'}, message...)) // it may hang up first
		// Hanging up would cancel a whole call, and only that ends a broken one.
		decoder := gob.NewDecoder(bytes.NewReader(message))
		// A decoder may panic if it is used again after an error.
		if decoder.Decode(new(string)) != nil || decoder.DecodeValue(reflect.Value{}) != nil {
			_ = conn.CloseWrite()
		}
		answer, err := io.ReadAll(conn)
		if _, frames, _ := bytes.Cut(answer, []byte("\n")); len(frames) == 0 || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("the answer is %q, %v", answer, err)
		}
		if _, err := service.Log(t.Context(), turnlog.LogRequest{Limit: 1}); err != nil {
			t.Fatalf("afterwards: %v", err)
		}
	})
}
