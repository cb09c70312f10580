//go:build linux

package hostile_test

import (
	"bytes"
	crand "crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/undo-engine/undo/cas"
)

func writeRandom(path string, size int) error {
	file, err := os.Create(path)
	if err == nil {
		_, err = io.CopyN(file, crand.Reader, int64(size))
	}
	return errors.Join(err, file.Close())
}

// noise does not compress, so the store holds it as it is.
func noise(size int) string {
	content := make([]byte, size)
	_, _ = crand.Read(content)
	return string(content)
}

// homeBytes returns every file that undo keeps, and what each zstd frame in them holds.
func (b *box) homeBytes() (all [][]byte) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(2<<20), zstd.WithDecoderConcurrency(1))
	b.check(err)
	defer decoder.Close()
	b.check(filepath.WalkDir(b.workspace().Home.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		all = append(all, bytes.TrimRight(content, "\x00"))
		for rest := all[len(all)-1]; ; rest = rest[1:] {
			start := bytes.Index(rest, []byte("\x28\xb5\x2f\xfd"))
			if start < 0 {
				return err
			}
			rest = rest[start:]
			held, _ := decoder.DecodeAll(rest, nil) // it stops at what follows the frame
			all = append(all, held)
		}
	}))
	return all
}

// traces returns the names of the secrets of which a piece, or the hash, is on the disk.
func (b *box) traces(secrets files) (found []string) {
	all := b.homeBytes()
	for name, secret := range secrets {
		id := cas.Sum([]byte(secret))
		pieces := [][]byte{id[:]}
		for start := 0; start+32 <= len(secret); start += max(len(secret)/16, 32) {
			pieces = append(pieces, []byte(secret[start:start+32]))
		}
		onDisk := func(piece []byte) bool {
			return slices.ContainsFunc(all, func(file []byte) bool { return bytes.Contains(file, piece) })
		}
		if slices.ContainsFunc(pieces[1:], onDisk) {
			found = append(found, name)
		} else if onDisk(pieces[0]) {
			found = append(found, "the hash of "+name)
		}
	}
	slices.Sort(found)
	return found
}

// forget checks that every secret is on the disk before, and none after.
func (b *box) forget(secrets files, paths ...string) (said string) {
	b.Helper()
	found := b.traces(secrets)
	for name := range secrets {
		if !slices.Contains(found, name) {
			b.Fatalf("%s was never stored: found %q", name, found)
		}
	}
	said = b.undo(append([]string{"forget"}, paths...)...)
	if found := b.traces(secrets); len(found) > 0 {
		b.Fatalf("still on the disk: %q", found)
	}
	return said
}

func TestForgetLeavesNoByte(t *testing.T) {
	eachMode(t, func(b *box) {
		secrets := files{"chunked": noise(1 << 20)}
		for _, name := range []string{"packed", "delta", "inline", "deleted", "own edit", "ignored", "in a named folder", "outside", "displaced", "open call", "never in a turn"} {
			secrets[name] = noise(600)
		}
		// A write this large makes a sealed layer, whose other blobs all stay.
		bystanders := files{"a": noise(500), "large": noise(3 << 20), "z": "text", ".gitignore": "build/\n"}
		b.write(bystanders)
		b.write(files{".env": secrets["packed"], "keys/large": secrets["chunked"], "keys/gone": secrets["deleted"], "../home/.undo/config.toml": "debug = true"})
		b.snapshot()
		b.write(files{".env": secrets["packed"] + secrets["delta"][:100], "keys/small": secrets["inline"]})
		secrets["delta"] = secrets["delta"][:100]
		b.sh("rm keys/gone; undo snapshot --tag tagged")

		b.write(files{"keys/own": secrets["own edit"], "build/key": secrets["ignored"], "build/dir/key": secrets["in a named folder"], "../netrc": secrets["outside"]})
		b.sh(`undo begin --tools --session s; undo tool begin --session s --call c --path build/key --path build/dir --path ../netrc
			echo new | tee build/key build/dir/key ../netrc; undo tool end --session s --call c; undo end --session s`)
		b.write(files{"keys/displaced": secrets["displaced"]})
		b.undo("checkout", "tagged")
		b.write(files{"../netrc": secrets["open call"]})
		b.undo("tool", "begin", "--session", "s", "--call", "open", "--path", "../netrc")
		b.write(files{"keys/late": secrets["never in a turn"]})
		b.undo("watch")

		live := b.state()
		b.forget(secrets, ".env", "keys", "build/key", "build/dir/key", "../netrc")
		b.same("after forget", b.state(), live)

		// Nothing brings them back, and nothing else has gone with them.
		b.sh(`undo tool end --session s --call open; undo tool begin --session s --call again --path .env --path keys/small --path ../netrc
			undo snapshot; rm a large z; undo checkout 1; undo fsck; undo watch --stop`)
		b.holds(bystanders)
		b.holds(files{".env": secrets["packed"] + secrets["delta"], "keys/large": secrets["chunked"]})
		if found := b.traces(secrets); len(found) > 0 {
			b.Errorf("recorded again: %q", found)
		}
	})
}

// The kept file is stored as a delta against the forgotten one, or shares its chunks.
func TestForgetUnpicksWhatOthersAreMadeOf(t *testing.T) {
	for name, common := range map[string]string{"delta": noise(8000), "chunks": noise(3 << 20)} {
		t.Run(name, func(t *testing.T) {
			eachMode(t, func(b *box) {
				secret := noise(200)
				b.write(files{"draft": common + secret})
				b.snapshot()
				b.write(files{"draft": common + "public"})
				b.sh("undo snapshot; cp draft final; undo snapshot")
				b.says(b.forget(files{"secret": secret}, "draft"), `still recorded as "final"`)
				b.sh("rm final; undo checkout turn; undo fsck")
				b.holds(files{"final": common + "public"})
			})
		})
	}
}

func TestForgetBeforeTheFirstTurn(t *testing.T) {
	eachMode(t, func(b *box) {
		secrets := files{".env": noise(600)}
		b.write(secrets)
		b.undo("watch")
		b.forget(secrets, ".env")
		b.sh("undo snapshot; undo fsck")
		b.exits(1, "cat", "1", ".env")
	})
}

func TestForgetReachesWhatARepairSetAside(t *testing.T) {
	eachMode(t, func(b *box) {
		secrets := files{".env": noise(600)}
		b.write(secrets)
		b.sh("undo snapshot; for f in ~/.undo/stores/*/layer-*/MANIFEST; do echo torn > $f; done; undo fsck --repair || true; ls ~/.undo/stores/*/damaged")
		b.snapshot()
		b.forget(secrets, ".env")
	})
}

func TestForgetSaysWhatItHasMissed(t *testing.T) {
	eachMode(t, func(b *box) {
		b.write(files{"sub/.env": noise(600)})
		b.snapshot()
		b.undo("-C", "sub", "snapshot")
		b.says(b.undo("forget", "sub/.ENV"), `No turn held "sub/.ENV"`)
		b.says(b.undo("forget", "sub/.env"), b.path("sub")+`" has a history of its own`)
		b.exits(2, "forget", "..")
	})
}

func TestNothingOfUndosIsOpenToOthers(t *testing.T) {
	eachMode(t, func(b *box) {
		b.write(files{"large": noise(3 << 20), "../home/.undo/config.toml": "debug = true"})
		home := b.workspace().Home.Dir
		b.sh("umask 0; undo begin --session s; echo 1 > f; undo end --session s; undo gc; undo revert")
		seen := make(map[string]bool)
		b.check(filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || path == home || entry.Name() == "config.toml" {
				return err // the person made these
			}
			info, err := entry.Info()
			if err == nil && info.Mode()&0o077 != 0 {
				b.Errorf("%s has mode %v", path, info.Mode())
			}
			seen[filepath.Ext(path)] = true
			return err
		}))
		if !seen[".sst"] || !seen[".log"] || !seen[".lock"] || seen[".sock"] != b.resident {
			b.Errorf("found only %v", seen)
		}
	})
}

func TestRestoredSecretsAreNeverOpenToOthers(t *testing.T) {
	eachMode(t, func(b *box) {
		b.sh(fmt.Sprintf("umask 077; mkdir private; for f in key{1..%d} private/key; do echo old > $f; done; chmod 644 private/key", manyFiles))
		want := b.state()
		b.snapshot()
		b.sh("echo new | tee key*; chmod 644 key*; rm -r private; undo snapshot")
		b.revertWhile("restore.rename", `test -n "$(find . -name '.undo-*')"; test -z "$(find . -maxdepth 1 \( -name '.undo-*' -o -name private \) -perm /077)"`)
		b.same("after revert", b.state(), want)
		b.sh("rm -r private; undo checkout 1 -- private/key")
		b.same("after a checkout of one file", b.state(), want)
	})
}
