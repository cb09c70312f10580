package ignore

import (
	"math/bits"
	"strings"
)

// keys summarise a name in one pass, so that every file of a stack can rule out
// nearly all of its patterns without reading the name again. They disregard
// case; a pattern that they let through is still matched in full.
type keys struct {
	whole     uint32 // hash of the name
	extension uint32 // hash of its end, from the last dot on
	pairs     uint64 // a Bloom filter of its pairs of adjacent bytes
}

func keysOf(name string) keys {
	const multiplier = 0x9E3779B1 // spreads each byte over the high bits
	var k keys
	var previous uint32
	for i := range len(name) {
		c := uint32(name[i] | 0x20)
		if name[i] == '.' {
			k.extension = 0
		}
		k.whole = (k.whole + c) * multiplier
		k.extension = (k.extension + c) * multiplier
		if i > 0 {
			k.pairs |= 1 << ((previous<<8 | c) * multiplier >> 26)
		}
		previous = c
	}
	return k
}

// A table holds the patterns of one file in chains, each running from the last
// line to the first. A pattern that fixes the whole name or its extension hangs
// in the bucket for that key; the rest share one chain.
type table struct {
	buckets []*link
	shift   int // turns a key into a bucket number
	rest    *link
}

type link struct {
	next  *link
	rank  int    // the higher of two matching patterns wins
	pairs uint64 // what keys.pairs must hold for a match
	pattern
}

func newTable(patterns []pattern) table {
	width := bits.Len(uint(len(patterns))) + 2
	t := table{buckets: make([]*link, 1<<width), shift: 32 - width}
	links := make([]link, len(patterns))
	for i, p := range patterns {
		head, tail := literalEnds(p.name)
		headKeys, tailKeys := keysOf(head), keysOf(tail)
		chain := &t.rest
		switch {
		case tail == p.name:
			chain = &t.buckets[tailKeys.whole>>t.shift]
		case strings.Contains(tail, "."):
			chain = &t.buckets[tailKeys.extension>>t.shift]
		}
		links[i] = link{next: *chain, rank: i + 1, pairs: headKeys.pairs | tailKeys.pairs, pattern: p}
		*chain = &links[i]
	}
	return t
}

// literalEnds returns the first and last runs of plain bytes in a glob. Every
// name that matches contains head and ends with tail.
func literalEnds(glob string) (head, tail string) {
	const special = `*?[]\`
	head = strings.TrimLeft(glob, "*?")
	if end := strings.IndexAny(head, special); end >= 0 {
		head = head[:end]
	}
	return head, glob[strings.LastIndexAny(glob, special)+1:]
}

// judge returns the verdict of the last pattern that matches e.
func (t *table) judge(e *entry) Verdict {
	verdict, rank := Unmatched, 0
	for _, l := range [...]*link{t.buckets[e.whole>>t.shift], t.buckets[e.extension>>t.shift], t.rest} {
		for ; l != nil && l.rank > rank; l = l.next {
			if l.pairs&^e.pairs == 0 && l.matches(e) {
				verdict, rank = l.verdict, l.rank
			}
		}
	}
	return verdict
}
