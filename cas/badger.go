package cas

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

const (
	// memTableSize must never be lowered: Badger exits if it has to replay a
	// larger memtable than it is configured for.
	memTableSize = 8 << 20
	// maxValue keeps every value out of Badger's value log, which cannot be
	// checked and is cut off at the first damage.
	maxValue = 1 << 20

	logSuffix = ".mem"
	// openLogSize is the apparent size of the write-ahead log in use.
	openLogSize = 2 * memTableSize
)

func badgerOptions(dir string) badger.Options {
	return badger.DefaultOptions(dir).WithLogger(nil).
		WithSyncWrites(true).      // DB.Sync would miss a memtable that has just been rotated
		WithBypassLockGuard(true). // the caller holds a lock that can be waited for
		WithNumCompactors(0).WithNumLevelZeroTablesStall(1 << 30).
		WithChecksumVerificationMode(options.OnBlockRead). // safe only because nothing compacts
		WithMemTableSize(memTableSize).WithValueThreshold(maxValue).WithValueLogFileSize(1 << 20).
		WithCompression(options.None).WithBlockCacheSize(0).
		WithDetectConflicts(false).WithMetricsEnabled(false)
}

// flushGuard is a Badger logger. Badger logs a memtable that it cannot write and
// tries again for ever, which would hang the process with the store locked. The
// guard ends that goroutine instead; the write-ahead log still has everything.
type flushGuard struct{ failure atomic.Pointer[error] }

func (g *flushGuard) Errorf(format string, args ...any) {
	if strings.HasPrefix(format, "error flushing memtable") {
		g.failure.Store(new(fmt.Errorf("cannot write a table: %v", args[0])))
		runtime.Goexit()
	}
}
func (*flushGuard) Warningf(string, ...any) {}
func (*flushGuard) Infof(string, ...any)    {}
func (*flushGuard) Debugf(string, ...any)   {}

func (g *flushGuard) err() error {
	if err := g.failure.Load(); err != nil {
		return *err
	}
	return nil
}
