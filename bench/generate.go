package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// The shape of a generated tree, after large source repositories: about 15
// files a directory, log-normal sizes, mostly text, a few binaries and copies.
const (
	filesPerDir    = 15
	maxDirDepth    = 8
	medianFileSize = 3000
	fileSizeSigma  = 1.4
	maxFileSize    = 8 << 20
	binaryOneIn    = 50
	copyOneIn      = 100
)

const generatedIgnores = "*.o\n*.a\n*.so\n*.log\n*.tmp\n*~\n.*.sw[a-p]\n/build/\n/dist/\ncoverage.*\n**/cache/*.bin\n!keep.log\n"

// A generator makes the same tree for the same seed.
type generator struct {
	*rand.Rand
	words  []string
	common *rand.Zipf // picks from words
}

// generate writes a source tree of exactly n files into dir.
func generate(dir string, n int, seed uint64) error {
	g := newGenerator(seed)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte(generatedIgnores), 0o644); err != nil {
		return err
	}
	dirs := []string{""}
	var content []byte
	for made := 1; made < n; {
		parent := dirs[g.IntN(len(dirs))]
		for strings.Count(parent, "/") >= maxDirDepth {
			parent = dirs[g.IntN(len(dirs))]
		}
		sub := fmt.Sprintf("%s/%s%d", parent, g.word(), len(dirs))
		dirs = append(dirs, sub)
		if err := os.Mkdir(filepath.Join(dir, sub), 0o755); err != nil {
			return err
		}
		for i := range min(1+int(g.ExpFloat64()*filesPerDir), n-made) {
			size := min(int(medianFileSize*math.Exp(g.NormFloat64()*fileSizeSigma)), maxFileSize)
			extension, mode := g.textType()
			switch {
			case g.IntN(copyOneIn) == 0: // the same bytes as the file before
			case g.IntN(binaryOneIn) == 0:
				extension, mode, content = ".png", 0o644, randomBytes(g.Rand, size)
			default:
				content = g.text(content[:0], size)
			}
			name := fmt.Sprintf("%s_%d%s", g.word(), i, extension)
			if err := os.WriteFile(filepath.Join(dir, sub, name), content, mode); err != nil {
				return err
			}
			made++
		}
	}
	return nil
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), words: make([]string, 20000)}
	syllables := strings.Fields("al an ar buf con de dev en er fig get id in ing it le lock map ne on or pa port re set st ta ter tion up ver")
	for i := range g.words {
		for range 1 + g.IntN(3) {
			g.words[i] += syllables[g.IntN(len(syllables))]
		}
	}
	g.common = rand.NewZipf(g.Rand, 1.2, 4, uint64(len(g.words)-1))
	return g
}

func (g *generator) word() string { return g.words[g.common.Uint64()] }

func (g *generator) textType() (extension string, mode os.FileMode) {
	if g.IntN(100) == 0 {
		return ".sh", 0o755
	}
	return [...]string{".c", ".c", ".h", ".go", ".go", ".ts", ".py", ".md"}[g.IntN(8)], 0o644
}

// text appends about size bytes that compress as source code does, since a
// file keeps coming back to a few names of its own.
func (g *generator) text(out []byte, size int) []byte {
	shapes := [...]string{
		"\t@ := @(@, @)\n", "\tif (@->@ != NULL) {\n", "\t\treturn @;\n\t}\n", "\t@.@ = @;\n", "}\n\n", "\n",
		"static int @(struct @ *@)\n{\n", "\t// @ the @ before the @ is @\n", "\tfor (i = 0; i < @; i++)\n", "#define @ #\n",
	}
	names := make([]string, 8+int(math.Sqrt(float64(size))/3))
	for i := range names {
		names[i] = g.word() + "_" + g.word()
	}
	for len(out) < size {
		for i, c := range []byte(shapes[g.IntN(len(shapes))]) {
			switch {
			case c == '@':
				out = append(out, names[g.IntN(1+g.IntN(len(names)))]...)
			case c == '#' && i > 0:
				out = fmt.Appendf(out, "%#x", g.IntN(4096))
			default:
				out = append(out, c)
			}
		}
	}
	return out
}

func randomBytes(random *rand.Rand, size int) []byte {
	out := make([]byte, 0, size+8)
	for len(out) < size {
		out = binary.LittleEndian.AppendUint64(out, random.Uint64())
	}
	return out[:size]
}
