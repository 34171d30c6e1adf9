package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// A timing is how long Troupe and its peer took for the same work.
type timing struct{ troupe, peer time.Duration }

func (t timing) ratio() float64 { return t.troupe.Seconds() / t.peer.Seconds() }

func (t timing) String() string {
	return fmt.Sprintf("%11.1f %11.1f %7.2f", t.troupe.Seconds()*1000, t.peer.Seconds()*1000, t.ratio())
}

// summarize needs at least one timing. The ratio of the geometric means is the geometric mean of the ratios.
func summarize(timings []timing) (total, geometricMean timing) {
	var troupeLogs, peerLogs float64
	for _, t := range timings {
		total.troupe += t.troupe
		total.peer += t.peer
		troupeLogs += math.Log(float64(t.troupe))
		peerLogs += math.Log(float64(t.peer))
	}
	mean := func(logs float64) time.Duration {
		return time.Duration(math.Round(math.Exp(logs / float64(len(timings)))))
	}
	return total, timing{mean(troupeLogs), mean(peerLogs)}
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
