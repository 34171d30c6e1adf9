package function

import (
	"math"

	"troupe/sql/function/libm"
)

const radiansPerDegree = math.Pi / 180

func init() {
	// within declares a function of numbers up to some magnitude.
	within := func(name string, limit float64, f func(float64) float64) {
		define1(name, asFloat8, asFloat8, func(x float64) (float64, error) {
			if math.Abs(x) > limit {
				return 0, errFloatDomain
			}
			return f(x), nil
		})
	}
	define("pi", asFloat8.Type, perRow(asFloat8, func(*Call, int) (float64, error) { return math.Pi, nil })).infallible()
	define1("degrees", asFloat8, asFloat8, func(f float64) (float64, error) { return checkedFloat(f/radiansPerDegree, infinite(f), f == 0) })
	define1("radians", asFloat8, asFloat8, func(f float64) (float64, error) { return checkedFloat(f*radiansPerDegree, infinite(f), f == 0) })
	for name, f := range map[string]func(float64) float64{
		"sin": libm.Sin, "cos": libm.Cos, "tan": libm.Tan, "cot": func(f float64) float64 { return 1 / libm.Tan(f) },
		"sind": func(f float64) float64 { sine, _ := sinCosDegrees(f); return sine },
		"cosd": func(f float64) float64 { _, cosine := sinCosDegrees(f); return cosine },
		"tand": func(f float64) float64 { return tangentDegrees(sinCosDegrees(f)) },
		"cotd": func(f float64) float64 { sine, cosine := sinCosDegrees(f); return tangentDegrees(cosine, sine) },
	} {
		within(name, math.MaxFloat64, f)
	}
	for name, f := range map[string]func(float64) float64{
		"asin": libm.Asin, "acos": libm.Acos, "atanh": libm.Atanh, "asind": asinDegrees, "acosd": acosDegrees,
	} {
		within(name, 1, f)
	}
	for name, f := range map[string]func(float64) float64{
		"atan": libm.Atan, "sinh": libm.Sinh, "cosh": libm.Cosh, "tanh": libm.Tanh, "asinh": libm.Asinh,
		"atand": func(f float64) float64 { return libm.Atan(f) / atanOfOne * 45 },
	} {
		defineSafe1(name, asFloat8, asFloat8, f)
	}
	define1("acosh", asFloat8, asFloat8, func(f float64) (float64, error) {
		if f < 1 {
			return 0, errFloatDomain
		}
		return libm.Acosh(f), nil
	})
	defineSafe2("atan2", asFloat8, asFloat8, asFloat8, libm.Atan2)
	defineSafe2("atan2d", asFloat8, asFloat8, asFloat8, func(y, x float64) float64 { return libm.Atan2(y, x) / atanOfOne * 45 })
}

// The functions of degrees are scaled by the library's results for the familiar angles, so that those come out exact.
var (
	sineOf30, versineOf60             = libm.Sin(toRadians(30)), 1 - libm.Cos(toRadians(60))
	asinOfHalf, acosOfHalf, atanOfOne = libm.Asin(0.5), libm.Acos(0.5), libm.Atan(1)
)

func toRadians(degrees float64) float64 { return degrees * radiansPerDegree }

func sinCosDegrees(angle float64) (sine, cosine float64) {
	sine, cosine = 1, 1
	if angle = math.Mod(angle, 360); angle < 0 {
		angle, sine = -angle, -sine
	}
	if angle > 180 {
		angle, sine = 360-angle, -sine
	}
	if angle > 90 {
		angle, cosine = 180-angle, -cosine
	}
	// The first serves up to 30 degrees, and the second up to 60.
	smallSine := func(x float64) float64 { return libm.Sin(toRadians(x)) / sineOf30 / 2 }
	smallCosine := func(x float64) float64 { return 1 - (1-libm.Cos(toRadians(x)))/versineOf60/2 }
	switch {
	case angle <= 30:
		return sine * smallSine(angle), cosine * smallCosine(angle)
	case angle <= 60:
		return sine * smallCosine(90-angle), cosine * smallCosine(angle)
	}
	return sine * smallCosine(90-angle), cosine * smallSine(90-angle)
}

func tangentDegrees(opposite, adjacent float64) float64 {
	if opposite == 0 {
		return 0
	}
	return opposite / adjacent
}

// The float64 conversions here forbid fused multiply-adds.
func asinDegrees(x float64) float64 {
	switch {
	case x < 0:
		return -asinDegrees(-x)
	case x > 0.5:
		return 90 - acosDegrees(x)
	}
	return float64(libm.Asin(x) / asinOfHalf * 30)
}

func acosDegrees(x float64) float64 {
	if x > 0.5 {
		return float64(libm.Acos(x) / acosOfHalf * 60)
	}
	return 90 - asinDegrees(x)
}
