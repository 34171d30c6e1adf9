package plpgsql

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"troupe/sql/catalog"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

const everyStatement = `<< l >> DECLARE x int NOT NULL := 1 ; r record ; a t . c % TYPE ; z ALIAS FOR x ; c NO SCROLL CURSOR ( k int ) FOR SELECT k ; BEGIN
	a [ 1 ] . f := 2 ; IF x > 1 THEN NULL ; ELSIF true THEN EXIT l ; ELSE RETURN ; END IF ; CASE x WHEN 1 , 2 THEN COMMIT AND CHAIN ; END CASE ;
	FOR i IN REVERSE 2 .. 1 BY 1 LOOP CONTINUE WHEN i = 1 ; END LOOP ; FOR r IN EXECUTE 'q' USING x LOOP END LOOP ; FOR w IN c ( k := 1 ) LOOP END LOOP ;
	FOREACH a SLICE 1 IN ARRAY a LOOP END LOOP ; OPEN c ( 1 ) ; FETCH ABSOLUTE 1 FROM c INTO x , r ; CLOSE c ; SELECT 1 INTO STRICT x FROM t ;
	EXECUTE 'q' INTO x USING 1 ; CALL p ( x ) ; PERFORM 1 ; GET DIAGNOSTICS x = ROW_COUNT ; ASSERT true , 'm' ;
	EXCEPTION WHEN SQLSTATE '22012' OR others THEN RAISE NOTICE '%' , x USING HINT = 'h' ; END l`

func compileBody(body string) error {
	_, err := compile(&catalog.Routine{Name: "f", Language: "plpgsql", Result: types.Void, Body: body})
	return err
}

func TestDamagedBodiesAreRefusedCleanly(t *testing.T) {
	if err := compileBody(everyStatement); err != nil {
		t.Fatal(err)
	}
	words, random := strings.Fields(everyStatement), rand.New(rand.NewPCG(1, 2))
	for at, word := range words {
		rest := words[at+1:]
		for _, damaged := range [][]string{words[:at], slices.Concat(words[:at], rest), slices.Concat(words[:at], []string{words[random.IntN(len(words))]}, rest)} {
			if err := compileBody(strings.Join(damaged, " ")); sqlerr.Is(err, sqlerr.InternalError) {
				t.Errorf("at word %d, %s: %v", at, word, err)
			}
		}
	}
}

func TestNestingIsBounded(t *testing.T) {
	const levels = 2 * maxNesting
	if err := compileBody(strings.Repeat("BEGIN ", levels) + strings.Repeat("END; ", levels)); !sqlerr.Is(err, sqlerr.StatementTooComplex) {
		t.Errorf("got %v", err)
	}
}
