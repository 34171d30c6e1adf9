package types

import "testing"

func TestZoneNamesAreSpelledAsIANADoes(t *testing.T) {
	for written, want := range map[string]string{
		"utc": "UTC", "etc/gmt+5": "Etc/GMT+5", "est5edt": "EST5EDT", "us/east-indiana": "US/East-Indiana",
		"AMERICA/PORT-AU-PRINCE": "America/Port-au-Prince", "africa/dar_es_salaam": "Africa/Dar_es_Salaam",
		"antarctica/mcmurdo": "Antarctica/McMurdo", "america/argentina/buenos_aires": "America/Argentina/Buenos_Aires",
	} {
		if z, err := LoadZone(written); err != nil || z.Name() != want {
			t.Errorf("%s: got %s and %v, want %s", written, z.Name(), err, want)
		}
	}
}
