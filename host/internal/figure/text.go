package figure

import (
	"image/color"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// Sizes of type, in points.
const (
	titleSize = 11
	labelSize = 10
	tickSize  = 9
)

// longestText, in characters, is more than fits anywhere.
const longestText = 200

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func textStyle(size vg.Length) text.Style {
	return text.Style{Color: color.Black, Font: sans(size), Handler: plot.DefaultTextHandler}
}

func width(s string, size vg.Length) vg.Length {
	w, _, _ := newPowers().Box(s, sans(size))
	return w
}

// fit makes one line of any text, and cuts its middle out if it is wider than room.
func fit(s string, size, room vg.Length) string {
	s = strings.NewReplacer("∇", "grad ", "∗", "*").Replace(s) // the font has neither
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, s))
	line := string(runes)
	for half := min(len(runes), longestText) / 2; half > 0 && width(line, size) > room; half-- {
		line = string(runes[:half]) + "…" + string(runes[len(runes)-half:])
	}
	return line
}

// raised starts the exponent in the label of a tick. It never passes fit, so no user's text has it.
const raised = "\x01"

// The size and the height of an exponent, relative to the type.
const (
	exponentSize = 0.75
	exponentRise = 0.42
)

// powers sets plain text that may end in an exponent.
type powers struct{ text.Plain }

func newPowers() powers { return powers{text.Plain{Fonts: font.DefaultCache}} }

func (p powers) Box(s string, f font.Font) (width, height, depth vg.Length) {
	base, exponent, _ := strings.Cut(s, raised)
	width, height, depth = p.Plain.Box(base, f)
	extra, _, _ := p.Plain.Box(exponent, f)
	return width + exponentSize*extra, height, depth
}

func (p powers) Draw(c vg.Canvas, s string, style text.Style, at vg.Point) {
	base, exponent, _ := strings.Cut(s, raised)
	at.X += vg.Length(style.XAlign) * style.Width(s)
	style.XAlign = text.XLeft
	p.Plain.Draw(c, base, style, at)
	if exponent == "" {
		return
	}
	// The baseline of text.Plain, which it does not export.
	baseline := at.Y + style.Height(base)*vg.Length(style.YAlign) - style.FontExtents().Ascent + style.Font.Size
	at = vg.Point{X: at.X + style.Width(base), Y: baseline + exponentRise*style.Font.Size}
	c.FillString(p.Fonts.Lookup(style.Font, exponentSize*style.Font.Size), at, exponent)
}
