//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

type object = map[string]any

// step is one answer of the model: a call of a tool or, with none, "done".
type step struct {
	tool string
	args object
	// namespace and patch are for Codex.
	namespace, patch string
}

// dialect returns the server-sent events that carry a step in one vendor's API.
type dialect func(s step, id string) []any

// model answers each request that offers tools with the next step of a script.
type model struct {
	url string

	mu       sync.Mutex
	script   []step
	requests []string
	answers  int
}

func startModel(t *testing.T, speak dialect) *model {
	m := &model{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range speak(m.answer(body)) {
			if fields, ok := event.(object); ok {
				if fields["type"] != nil {
					fmt.Fprintf(w, "event: %s\n", fields["type"])
				}
				event = encode(fields)
			}
			fmt.Fprintf(w, "data: %s\n\n", event)
		}
	}))
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *model) answer(body []byte) (next step, id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var request struct{ Tools []any }
	// A request without tools is a side job, such as naming the session.
	if json.Unmarshal(body, &request) == nil && len(request.Tools) > 0 {
		m.requests = append(m.requests, string(body))
		if len(m.script) > 0 {
			next, m.script = m.script[0], m.script[1:]
		}
	}
	m.answers++
	return next, fmt.Sprintf("call_%d", m.answers)
}

// load replaces the script, and returns what was left of it and what was asked.
func (m *model) load(script []step) (left []step, requests []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	left, requests = m.script, m.requests
	m.script, m.requests = script, nil
	return left, requests
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func anthropicMessages(s step, id string) []any {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "done"}, "end_turn"
	if s.tool != "" {
		block = object{"type": "tool_use", "id": id, "name": s.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(s.args)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return []any{
		object{"type": "message_start", "message": object{
			"id": "msg_" + id, "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage,
		}},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"},
	}
}

func openAIResponses(s step, id string) []any {
	item := object{"type": "message", "role": "assistant", "id": "msg_" + id, "content": []any{object{"type": "output_text", "text": "done"}}}
	switch {
	case s.patch != "":
		item = object{"type": "custom_tool_call", "name": s.tool, "call_id": id, "input": s.patch}
	case s.tool != "":
		item = object{"type": "function_call", "name": s.tool, "call_id": id, "arguments": encode(s.args)}
		if s.namespace != "" {
			item["namespace"] = s.namespace
		}
	}
	return []any{
		object{"type": "response.created", "response": object{"id": id}},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": object{"id": id}},
	}
}

func geminiContent(s step, _ string) []any {
	part := object{"text": "done"}
	if s.tool != "" {
		part = object{"functionCall": object{"name": s.tool, "args": s.args}}
	}
	return []any{object{"candidates": []any{object{"content": object{"role": "model", "parts": []any{part}}, "finishReason": "STOP"}}}}
}

func openAIChat(s step, id string) []any {
	delta, finish := object{"role": "assistant", "content": "done"}, "stop"
	if s.tool != "" {
		call := object{"index": 0, "id": id, "type": "function", "function": object{"name": s.tool, "arguments": encode(s.args)}}
		delta, finish = object{"role": "assistant", "tool_calls": []any{call}}, "tool_calls"
	}
	return []any{
		object{"choices": []any{object{"index": 0, "delta": delta}}},
		object{"choices": []any{object{"index": 0, "delta": object{}, "finish_reason": finish}}},
		"[DONE]",
	}
}
