package figure

import (
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var gallery = flag.String("gallery", "", "a `folder` in which to save the pictures, to look at them")

func render(t *testing.T, extension string, figures ...Figure) []byte {
	t.Helper()
	var picture bytes.Buffer
	if err := Draw(&picture, extension, figures); err != nil {
		t.Fatal(err)
	}
	if *gallery != "" {
		if err := os.WriteFile(filepath.Join(*gallery, t.Name()+extension), picture.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return picture.Bytes()
}

func sampled(count int, f func(x float64) float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = f(float64(i))
	}
	return values
}

func identity(x float64) float64 { return x }

// texts returns what an SVG picture says, and fails if it is not well formed.
func texts(t *testing.T, svg []byte) (found []string) {
	t.Helper()
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return found
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok && len(bytes.TrimSpace(text)) > 0 {
			found = append(found, string(text))
		}
	}
}

func TestEachFormat(t *testing.T) {
	decay := func(scale, rate float64) []float64 {
		return sampled(60, func(k float64) float64 { return scale * math.Exp(-rate*k) })
	}
	steps := sampled(60, identity)
	curves := Figure{Title: "‖θ − θ*‖² by step", X: Axis{Label: "step"}, Y: Axis{Label: "error 1 − ρ²", Log: true}, Series: []Series{
		{Name: "runs", X: steps, Y: decay(1, 0.3), Low: decay(0.5, 0.35), High: decay(2, 0.25)},
		{Name: "bound", X: steps, Y: decay(5, 0.2), Dashed: true, Paired: true},
		{Name: "few", X: []float64{0, 20, 30, 40, 50}, Y: []float64{1, 0.1, math.NaN(), 0.01, 0.005}},
	}}
	heat := Figure{Title: "heat", X: Axis{Label: "α", Log: true}, Y: Axis{Label: "class", Names: []string{"low", "high"}}, Grid: &Grid{
		Z: Axis{Label: "gap", Log: true}, X: []float64{0.01, 0.1, 1}, Y: []float64{0, 1},
		Values: [][]float64{{1e-6, 1e-5, 1e-4}, {1e-3, 1e-2, math.NaN()}},
	}}
	for extension, magic := range map[string]string{".png": "\x89PNG", ".PDF": "%PDF", ".svg": "<?xml"} {
		if picture := render(t, extension, curves, heat); !bytes.HasPrefix(picture, []byte(magic)) {
			t.Errorf("%s starts with %q", extension, picture[:8])
		}
	}
	if Draw(io.Discard, ".gif", []Figure{curves}) == nil {
		t.Error("drew a format that it does not have")
	}
	curves.Series[0].Y = nil
	if Draw(io.Discard, ".svg", []Figure{curves}) == nil {
		t.Error("drew slices of different lengths")
	}
}

func TestCellsLieWhereTheirAxesSay(t *testing.T) {
	// The axes come in falling order. The least value is at the bottom left, and none at the top right.
	grid := &Grid{X: []float64{2, 1}, Y: []float64{2, 1}, Values: [][]float64{{math.NaN(), 1}, {0.5, 0}}}
	picture, colours := decode(t, render(t, ".png", Figure{Grid: grid})), ramp(levels)
	for at, want := range map[[2]int]color.Color{
		{25, 70}: colours[0], {65, 70}: colours[levels/2], {25, 25}: colours[levels-1], {65, 25}: rgb(missingGrey),
	} {
		if got := colourAt(picture, at); got != color.RGBAModel.Convert(want) {
			t.Errorf("at %v%% the colour is %v, want %v", at, got, want)
		}
	}
}

func TestDegenerateData(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	var figures []Figure
	for _, y := range [][]float64{
		{}, {3}, {0, 0, 0}, {nan, inf, -inf}, {1, 1 + 1e-15}, {1, 1 + 1e-9}, {5e-324, 1e-320},
		{-math.MaxFloat64, 1, math.MaxFloat64}, {1e-300, 1, 1e300},
	} {
		for _, log := range []bool{false, true} {
			axis := Axis{Log: log}
			figures = append(figures, Figure{X: axis, Y: axis, Series: []Series{{X: y, Y: y, Low: y, High: y}}})
			if len(y) != 2 {
				figures = append(figures, Figure{X: axis, Grid: &Grid{Z: axis, X: y, Y: []float64{0}, Values: [][]float64{y}}})
			}
		}
	}
	svg := render(t, ".svg", figures...)
	for _, part := range strings.Split(string(svg), "<") {
		if !strings.HasPrefix(part, "image") && (strings.Contains(part, "NaN") || strings.Contains(part, "Inf")) {
			t.Fatalf("the picture has <%s", part)
		}
	}
	if !slices.Contains(texts(t, svg), string(nothingToDraw)) {
		t.Error("an empty panel does not say so")
	}
}

func TestAMillionPointsMakeASmallFileAndKeepTheirSpike(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	x, y := sampled(1e6, identity), sampled(1e6, func(float64) float64 { return random.Float64() / 2 })
	y[654321] = 1
	if size := len(render(t, ".svg", Figure{Series: []Series{{X: x, Y: y}}})); size > 200e3 {
		t.Errorf("the file has %d bytes", size)
	}
	if !slices.Contains(thin(trace(len(x), func(i int) spot { return spot{x[i] / 1e6, y[i]} })[0]), spot{0.654321, 1}) {
		t.Error("the spike is gone")
	}
}

func TestTicksStandAtWhatTheySay(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		s := newScale(Axis{Log: random.IntN(2) == 0})
		low := math.Pow(10, 280*math.Pow(2*random.Float64()-1, 5))
		high := low * (1 + math.Pow(10, 24*random.Float64()-9))
		if !s.Log && random.IntN(2) == 0 {
			low = -low
		}
		s.include(low)
		s.include(high)
		s.settle(padding)
		labelled := 0
		for _, tick := range s.ticks(panelWidth, true) {
			if tick.IsMinor() {
				continue
			}
			labelled++
			text := strings.NewReplacer("×10"+raised, "e", "10"+raised, "1e", "−", "-").Replace(tick.Label)
			if value, err := strconv.ParseFloat(text, 64); err != nil || math.Abs(s.place(value)-tick.Value) > 1e-3 {
				t.Fatalf("from %g to %g, %s stands at %g", low, high, text, tick.Value)
			}
		}
		if labelled < 2 || labelled > mostTicks+1 {
			t.Fatalf("from %g to %g (log %v) there are %d labels", low, high, s.Log, labelled)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const odd = `<b>&"$\frac{1}$ 10^3`
	f := Figure{Title: odd, X: Axis{Label: "a\x00\x01\nb\xff"}, Y: Axis{Label: strings.Repeat("long ", 500)}}
	for i := range 30 {
		f.Series = append(f.Series, Series{Name: "n = " + strconv.Itoa(i), X: []float64{0, 1}, Y: []float64{0, float64(i)}})
	}
	found := texts(t, render(t, ".svg", f))
	for _, want := range []string{odd, "a   b\ufffd", "n = 22", "and 7 more"} {
		if !slices.Contains(found, want) {
			t.Errorf("%q is not among %q", want, found)
		}
	}
}

func TestCSV(t *testing.T) {
	var got strings.Builder
	err := WriteCSV(&got, []Figure{
		{Title: "=1+1", X: Axis{Label: "k"}, Y: Axis{Label: "a, b"}, Series: []Series{
			{Name: " @x\ny", X: []float64{1e6}, Y: []float64{math.NaN()}, Low: []float64{-0.1}, High: []float64{1e-20}},
		}},
		{Title: "1/3", X: Axis{Names: []string{"-f"}}, Grid: &Grid{Z: Axis{Label: "e"}, X: []float64{0}, Y: []float64{2}, Values: [][]float64{{3}}}},
	})
	want := `panel,series,x_axis,y_axis,x,y,low,high,z
'=1+1,'@x y,k,"a, b",1000000,,-0.1,1e-20,
'1/3,e,,,'-f,2,,,3
`
	if diff := cmp.Diff(want, got.String()); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

// Poppler and librsvg are independent readers of the vector formats.
func TestOtherProgramsSeeTheSamePicture(t *testing.T) {
	x := []float64{0, 1}
	figures := []Figure{
		{Title: "wide", X: Axis{Label: "x"}, Grid: &Grid{X: x, Y: x, Values: [][]float64{{0, 1}, {2, math.NaN()}}}},
		{Series: []Series{{X: x, Y: []float64{0, 0}, Low: []float64{0, 0}, High: []float64{1, 1}}}},
	}
	want := decode(t, render(t, ".png", figures...))
	for extension, command := range map[string][]string{".pdf": {"pdftoppm", "-png", "-"}, ".svg": {"rsvg-convert"}} {
		t.Run(command[0], func(t *testing.T) {
			cmd := exec.Command(command[0], command[1:]...)
			if cmd.Err != nil {
				t.Skip(cmd.Err)
			}
			var picture bytes.Buffer
			if err := Draw(&picture, extension, figures); err != nil {
				t.Fatal(err)
			}
			cmd.Stdin = &picture
			converted, err := cmd.Output()
			if err != nil {
				t.Fatal(err)
			}
			got := decode(t, converted)
			for _, at := range [][2]int{{4, 75}, {42, 75}, {4, 15}, {42, 15}, {71, 46}} {
				a, b := colourAt(got, at), colourAt(want, at)
				if math.Hypot(float64(a.R)-float64(b.R), float64(a.B)-float64(b.B)) > 4 {
					t.Errorf("at %v%% the colour is %v, want %v", at, a, b)
				}
			}
		})
	}
}

func decode(t *testing.T, file []byte) image.Image {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func colourAt(picture image.Image, percent [2]int) color.RGBA {
	size := picture.Bounds().Size()
	return color.RGBAModel.Convert(picture.At(size.X*percent[0]/100, size.Y*percent[1]/100)).(color.RGBA)
}
