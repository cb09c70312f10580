package cas

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/undo-engine/undo/cas/durable"
)

// Format is the version of the store's layout that this code reads and writes.
const Format = 1

const (
	manifestFile = "CURRENT"
	layerPrefix  = "layer-"
	// mendingFile is there from a salvage that may have lost records until they
	// have been made to agree again.
	mendingFile = "MENDING"
)

// manifest names the layers that make up the store. On disk it is a line of
// JSON and a line with that line's hash, in every format.
type manifest struct {
	Format int `json:"format"`
	// Epoch changes whenever blobs are dropped.
	Epoch string `json:"epoch"`
	// Sealed is in order of age, oldest first.
	Sealed []int `json:"sealed"`
	// Active is zero until the first write.
	Active int `json:"active"`

	// salvaged is set while the layers are those of a [Salvaged].
	salvaged bool
}

func layerDir(storeDir string, number int) string {
	return filepath.Join(storeDir, fmt.Sprintf("%s%06d", layerPrefix, number))
}

// layersOnDisk lists the layer directories, whether the manifest names them or not.
func layersOnDisk(storeDir string) ([]int, error) {
	entries, err := os.ReadDir(storeDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var numbers []int
	for _, entry := range entries {
		var number int
		if _, err := fmt.Sscanf(entry.Name(), layerPrefix+"%d", &number); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

// readManifest returns the zero manifest for a store that was never written.
func readManifest(storeDir string) (manifest, error) {
	m, err := decodeManifest(storeDir)
	if err == nil && isMending(storeDir) {
		err = errMending()
	}
	return m, err
}

func isMending(storeDir string) bool {
	_, err := os.Lstat(filepath.Join(storeDir, mendingFile))
	return err == nil
}

func errMending() error { return damaged("its repair was cut short") }

func decodeManifest(storeDir string) (manifest, error) {
	text, err := os.ReadFile(filepath.Join(storeDir, manifestFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// The manifest is written before any layer.
		layers, err := layersOnDisk(storeDir)
		if len(layers) > 0 {
			err = damaged("its file %s is missing", manifestFile)
		}
		return manifest{}, err
	case errors.Is(err, syscall.EIO):
		return manifest{}, damaged("%w", err)
	case err != nil:
		return manifest{}, err
	}
	var m manifest
	line, sum, _ := bytes.Cut(text, []byte("\n"))
	if string(sum) != Sum(line).String()+"\n" {
		return manifest{}, damaged("its file %s fails its check", manifestFile)
	}
	// A later format may reshape the other fields, so its number comes first.
	err = json.Unmarshal(line, &m)
	if m.Format > Format {
		return manifest{}, fmt.Errorf("%w (format %d; this version reads up to %d)", ErrNewerFormat, m.Format, Format)
	} else if err != nil {
		return manifest{}, damaged("its file %s: %w", manifestFile, err)
	}
	return m, nil
}

func (m manifest) write(storeDir string) error {
	line, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return durable.Replace(filepath.Join(storeDir, manifestFile), fmt.Appendf(nil, "%s\n%s\n", line, Sum(line)))
}

func (m manifest) names(layer int) bool { return layer == m.Active || slices.Contains(m.Sealed, layer) }

// sweep removes the layers that m does not name, and temporary files: what a
// killed process left half built or had not yet deleted.
func (m manifest) sweep(storeDir string) error {
	layers, err := layersOnDisk(storeDir)
	for _, number := range layers {
		if !m.names(number) {
			// A killed process may have renamed the manifest and not synced that.
			if err := durable.SyncDir(storeDir); err != nil {
				return err
			}
			err = errors.Join(err, os.RemoveAll(layerDir(storeDir, number)))
		}
	}
	temps, _ := fs.Glob(os.DirFS(storeDir), durable.TempPattern)
	for _, temp := range temps {
		err = errors.Join(err, os.RemoveAll(filepath.Join(storeDir, temp)))
	}
	return err
}
