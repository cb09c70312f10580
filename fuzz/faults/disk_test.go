//go:build linux

package faults

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// disk is a small file system of the test's own.
type disk struct {
	*testing.T
	dir string
	// image is empty for a tmpfs.
	image string
	// names counts the files that use up inodes.
	names int
}

const diskInodes = 512

func newDisk(t *testing.T, kind string, megabytes int) *disk {
	if os.Geteuid() != 0 && os.Getenv("CI") == "" {
		t.Skip("mounting a disk needs root")
	}
	scratch := t.TempDir()
	d := &disk{T: t, dir: filepath.Join(scratch, "disk")}
	must(t, os.Mkdir(d.dir, 0o755))
	if kind == "tmpfs" {
		must(t, unix.Mount("tmpfs", d.dir, "tmpfs", 0, fmt.Sprintf("size=%dm,nr_inodes=%d", megabytes, diskInodes)))
	} else {
		d.image = filepath.Join(scratch, "image")
		d.run("mkfs.ext4", "-q", "-m0", "-b4096", "-N", fmt.Sprint(diskInodes), d.image, fmt.Sprintf("%dM", megabytes))
		d.mount()
	}
	t.Cleanup(d.unmount)
	return d
}

func (d *disk) run(program string, args ...string) {
	d.Helper()
	if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		d.Fatalf("%s: %v: %s", program, err, out)
	}
}

// mount keeps the journal from being written unasked.
func (d *disk) mount() { d.run("mount", "-o", "loop,commit=600,noinit_itable", d.image, d.dir) }

// unmount does not wait for files that a fork in another test holds for a moment.
func (d *disk) unmount() { must(d.T, unix.Unmount(d.dir, unix.MNT_DETACH)) }

func (d *disk) sync() {
	dir, err := os.Open(d.dir)
	must(d.T, err)
	must(d.T, errors.Join(unix.Syncfs(int(dir.Fd())), dir.Close()))
}

// cutPower keeps only what has reached the image. Nothing may be writing.
func (d *disk) cutPower() {
	d.run("cp", "--sparse=always", d.image, d.image+".cut")
	d.unmount()
	must(d.T, os.Rename(d.image+".cut", d.image))
	d.mount()
}

func (d *disk) free() (bytes int64, inodes int) {
	var stat unix.Statfs_t
	must(d.T, unix.Statfs(d.dir, &stat))
	return int64(stat.Bavail) * stat.Bsize, int(stat.Ffree)
}

// leaveBytes takes all room but so much, as another program would.
func (d *disk) leaveBytes(left int64) {
	filler, err := os.OpenFile(filepath.Join(d.dir, "filler"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	must(d.T, err)
	defer filler.Close()
	d.sync()
	for size, step := int64(0), int64(1<<20); step >= 4096; {
		if free, _ := d.free(); free-step < left || unix.Fallocate(int(filler.Fd()), 0, size, step) != nil {
			step /= 2
		} else {
			size += step
		}
	}
}

func (d *disk) leaveInodes(left int) {
	for _, free := d.free(); free > left; _, free = d.free() {
		d.names++
		// A resident's upkeep may take the last one first.
		if err := os.WriteFile(filepath.Join(d.dir, fmt.Sprint("name", d.names)), nil, 0o600); errors.Is(err, unix.ENOSPC) {
			return
		} else if err != nil {
			d.Fatal(err)
		}
	}
}

// clear gives back all that was taken.
func (d *disk) clear() {
	must(d.T, os.RemoveAll(filepath.Join(d.dir, "filler")))
	for ; d.names > 0; d.names-- {
		must(d.T, os.RemoveAll(filepath.Join(d.dir, fmt.Sprint("name", d.names))))
	}
	d.sync()
}
