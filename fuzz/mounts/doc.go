// Package mounts keeps the disks that tests mount to those tests. Start at
// [Isolate], which only Linux has.
package mounts
