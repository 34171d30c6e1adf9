package main

import (
	"testing"
	"time"
)

func TestSummarize(t *testing.T) {
	total, geometricMean := summarize([]timing{{200, 100}, {3200, 400}})
	if total != (timing{3400, 500}) || geometricMean != (timing{800, 200}) {
		t.Errorf("got the total %#v and the geometric mean %#v", total, geometricMean)
	}
}

func TestMedian(t *testing.T) {
	if odd, even := median([]time.Duration{90, 10, 20}), median([]time.Duration{90, 10, 40, 20}); odd != 20 || even != 30 {
		t.Errorf("got %d and %d, want 20 and 30", odd, even)
	}
}
