package message

import (
	"reflect"
	"testing"

	"troupe/sql/function"
)

// A request within one node must tell a segment just what one over the bus does.
func TestASegmentKnowsTheSameOfASessionEitherWay(t *testing.T) {
	env := function.Env{Random: new(function.Random), Sleep: func(float64) error { return nil }}
	for _, field := range reflect.ValueOf(&env).Elem().Fields() {
		switch {
		case !field.CanSet():
		case field.CanInt():
			field.SetInt(7)
		case field.Kind() == reflect.String:
			field.SetString("text")
		case field.Kind() == reflect.Bool:
			field.SetBool(true)
		}
	}
	encoded, err := Encode(Request{Dispatch: &Dispatch{Env: env}})
	if err != nil {
		t.Fatal(err)
	}
	if sent, err := Decode[Request](encoded); err != nil || !reflect.DeepEqual(sent.Dispatch.Env, env.ForSegments()) {
		t.Errorf("sent %+v, but passed %+v: %v", sent.Dispatch.Env, env.ForSegments(), err)
	}
}
