package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/undo-engine/undo/cas/durable"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// content is a settings file as it is, or will be, on the disk.
type content struct {
	exists bool
	mode   fs.FileMode
	bom    bool
	text   string
}

const byteOrderMark = "\ufeff"

func readContent(path string) (content, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return content{mode: 0o600}, nil // agents keep keys in some of these files
	}
	if err != nil {
		return content{}, err
	}
	if !info.Mode().IsRegular() {
		return content{}, errors.New("it is not a regular file")
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return content{}, err
	}
	text, bom := strings.CutPrefix(string(raw), byteOrderMark)
	if strings.ContainsRune(text, 0) {
		return content{}, errors.New("it is not UTF-8 text (is it saved as UTF-16?)")
	}
	return content{exists: true, mode: info.Mode().Perm(), bom: bom, text: text}, nil
}

// write goes through a symlink, which is how people share their settings.
func (c content) write(path string) error {
	if c.bom {
		c.text = byteOrderMark + c.text
	}
	path = workspace.Resolve(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := durable.Replace(path, []byte(c.text)); err != nil {
		return err
	}
	return os.Chmod(path, c.mode)
}
