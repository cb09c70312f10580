package turnlog

import (
	"fmt"
	"os"
	"time"
)

const maxDebugLog = 8 << 20

// trace returns a function that logs the operation, if the settings ask for it.
// The log is only an aid, so its own failures pass.
func (h *history) trace(name string) func(error) {
	start := time.Now()
	return func(err error) {
		if !h.settings.Debug {
			return
		}
		path, flags := h.engine.ws.RunFile("log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND
		if info, err := os.Stat(path); err == nil && info.Size() > maxDebugLog {
			flags |= os.O_TRUNC
		}
		if log, openErr := os.OpenFile(path, flags, 0o600); openErr == nil {
			_, _ = fmt.Fprintf(log, "%s pid=%d root=%q op=%s took=%s error=%q\n",
				start.Format(time.RFC3339Nano), os.Getpid(), h.notices.Root, name, time.Since(start), fmt.Sprint(err))
			_ = log.Close()
		}
	}
}
