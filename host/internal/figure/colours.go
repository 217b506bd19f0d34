package figure

import (
	"image/color"

	"gonum.org/v1/plot/palette/moreland"
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}

// okabeIto is the palette of Okabe and Ito, which readers with any common colour
// blindness can tell apart, without the yellow that is faint on white.
var okabeIto = [...]uint32{0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000}

const (
	gridGrey    = 0xe6e6e6
	missingGrey = 0xdddddd
	bandAlpha   = 0x38
)

// distinctColours returns count colours: those of Okabe and Ito while they last, else a ramp.
func distinctColours(count int) []color.Color {
	if count > len(okabeIto) {
		return ramp(count + count/6)[:count] // its bright end is faint on white
	}
	colours := make([]color.Color, count)
	for i := range colours {
		colours[i] = rgb(okabeIto[i])
	}
	return colours
}

// ramp runs through the colours of viridis, with lightness rising evenly, so that it also reads in grey.
func ramp(count int) []color.Color {
	// The error is for controls that do not get lighter.
	viridis, _ := moreland.NewLuminance([]color.Color{rgb(0x440154), rgb(0x3b528b), rgb(0x21918c), rgb(0x5ec962), rgb(0xfde725)})
	viridis.SetMax(1)
	colours := make([]color.Color, count)
	for i := range colours {
		colours[i], _ = viridis.At((float64(i) + 0.5) / float64(count))
	}
	return colours
}

func translucent(c color.Color) color.Color {
	faint := color.NRGBAModel.Convert(c).(color.NRGBA)
	faint.A = bandAlpha
	return faint
}
