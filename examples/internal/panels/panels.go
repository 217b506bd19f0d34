// Package panels saves the figures of the examples.
package panels

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Save draws plots of the given size in rows of two, in the format that path ends with.
func Save(path string, width, height vg.Length, plots []*plot.Plot) error {
	rows := slices.Collect(slices.Chunk(plots, 2))
	canvas, err := draw.NewFormattedCanvas(2*width, vg.Length(len(rows))*height, strings.TrimPrefix(filepath.Ext(path), "."))
	if err != nil {
		return err
	}
	tiles := draw.Tiles{Rows: len(rows), Cols: 2, PadX: 20, PadTop: 8, PadBottom: 8, PadLeft: 8, PadRight: 8}
	for i, row := range plot.Align(rows, tiles, draw.New(canvas)) {
		for j, tile := range row {
			rows[i][j].Draw(tile)
		}
	}
	var file bytes.Buffer
	if _, err := canvas.WriteTo(&file); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o644)
}
