package motion

import "testing"

func TestPanicInBuildLeavesNoShare(t *testing.T) {
	site := new(Site)
	port := &Port{Exchange: &Exchange{hub: site.NewHub(0, DefaultWindow, t.TempDir())}}
	defer func() {
		if reason := recover(); reason == nil || len(site.shares) > 0 {
			t.Errorf("recovered %v, and %d shares are left", reason, len(site.shares))
		}
	}()
	_, _, _ = OncePerSite(port, 1, func() (int, func(), error) { panic("a fault") })
}
