package figure

import (
	"errors"
	"image"
	"image/color"
	"io"
	"strings"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

const pngDPI = 200

// CheckFormat refuses a file extension that Draw does not know.
func CheckFormat(extension string) error {
	switch strings.ToLower(extension) {
	case ".svg", ".png", ".pdf":
		return nil
	}
	return errors.New("the name must end in .svg, .png or .pdf")
}

func newCanvas(extension string, width, height vg.Length) vg.CanvasWriterTo {
	switch strings.ToLower(extension) {
	case ".svg":
		return svgCanvas{vgsvg.New(width, height)}
	case ".pdf":
		return pdfCanvas{vgpdf.New(width, height)}
	}
	return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(pngDPI))}
}

// svgCanvas mends three faults of vgsvg.
type svgCanvas struct{ *vgsvg.Canvas }

// WriteTo cannot touch a user's text, in which < and " are escaped.
func (c svgCanvas) WriteTo(w io.Writer) (int64, error) {
	var svg strings.Builder
	if _, err := c.Canvas.WriteTo(&svg); err != nil {
		return 0, err
	}
	n, err := strings.NewReplacer(
		`<image `, `<image preserveAspectRatio="none" `, // or a heat map would not meet its axes
		`"data:image/jpg`, `"data:image/png`, // which it is; only browsers guess that
		`"font-family:Liberation Sans`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif`, // these have its widths
	).WriteString(w, svg.String())
	return int64(n), err
}

// pdfCanvas mends three faults of vgpdf.
type pdfCanvas struct{ *vgpdf.Canvas }

// DrawImage turns over what vgpdf would draw upside down.
func (c pdfCanvas) DrawImage(r vg.Rectangle, picture image.Image) {
	c.Push()
	defer c.Pop()
	c.Translate(vg.Point{Y: r.Min.Y + r.Max.Y})
	c.Scale(1, -1)
	c.Canvas.DrawImage(r, picture)
}

// SetColor keeps a translucent colour from being multiplied by its opacity twice.
func (c pdfCanvas) SetColor(colour color.Color) {
	if straight, is := colour.(color.NRGBA); is {
		colour = color.RGBA(straight)
	}
	c.Canvas.SetColor(colour)
}

// FillString draws the outlines of the glyphs, since vgpdf garbles text that is not ASCII.
func (c pdfCanvas) FillString(face font.Face, at vg.Point, s string) {
	var path vg.Path
	var buffer sfnt.Buffer
	units := fixed.Int26_6(face.Face.UnitsPerEm())
	unit := face.Font.Size / vg.Length(units)
	for i, r := range s {
		index, _ := face.Face.GlyphIndex(&buffer, r) // 0, a box, if there is none
		segments, _ := face.Face.LoadGlyph(&buffer, index, units, nil)
		left := at.X + face.Width(s[:i]+string(r)) - face.Width(string(r))
		traceGlyph(&path, segments, func(p fixed.Point26_6) vg.Point {
			return vg.Point{X: left + unit*vg.Length(p.X), Y: at.Y - unit*vg.Length(p.Y)}
		})
	}
	if len(path) > 0 {
		c.Fill(path)
	}
}

// traceGlyph follows a TrueType outline, whose quadratic curves PDF takes as cubic ones.
func traceGlyph(path *vg.Path, segments sfnt.Segments, point func(fixed.Point26_6) vg.Point) {
	var pen vg.Point
	for _, segment := range segments {
		to := point(segment.Args[0])
		switch segment.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(to)
		case sfnt.SegmentOpQuadTo:
			pull := to.Scale(2. / 3)
			to = point(segment.Args[1])
			path.CubeTo(pen.Scale(1./3).Add(pull), to.Scale(1./3).Add(pull), to)
		default:
			path.Line(to)
		}
		pen = to
	}
}
