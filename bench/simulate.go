package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
)

func simulateSuite(b *Bench) {
	b = b.On(1)
	Header("SAGA, logistic loss, one core", "lurie, per epoch", "scikit-learn, per epoch", "time ratio", "lurie's whole command", "scikit-learn's")
	for _, c := range []struct {
		rows, features, filled, epochs int
		target                         float64
	}{{100000, 100, 100, 50, 0.5}, {200000, 10, 10, 50, 0}, {5000, 1000, 1000, 50, 0}, {100000, 1000, 20, 10, 0}, {20000, 10000, 50, 10, 0}} {
		const lambda = "1e-4"
		path := b.Save("samples.libsvm", samples(c.rows, c.features, c.filled, false))
		// The engine's time includes x*, the certificate and the objective after each epoch,
		// none of which scikit-learn computes.
		whole := b.Run("simulate", "saga", "data="+path, "loss=logistic", "lambda="+lambda, fmt.Sprint("epochs=", c.epochs))
		ours := whole.Engine / float64(c.epochs)
		layout := "sparse"
		if c.filled == c.features {
			layout = "dense"
		}
		peer := Median(func() Sample {
			sample := b.Peer("saga_sklearn.py", path, lambda, strconv.Itoa(c.epochs), layout)
			sample.Engine = Decode[struct {
				Seconds float64 `json:"seconds_per_epoch"`
			}](sample)[0].Seconds
			return sample
		})
		ratio := Ratio(ours / peer.Engine)
		if c.target > 0 {
			ratio = AtMost(ours/peer.Engine, c.target)
		}
		Row(fmt.Sprintf("%d × %d, %s, %d a row, %d epochs", c.rows, c.features, layout, c.filled, c.epochs), Seconds(ours), Seconds(peer.Engine), ratio, Seconds(whole.Seconds), Seconds(peer.Seconds))
	}
}

func readSuite(b *Bench) {
	Header("file", "size", "certify gd on it", "per MB")
	for _, format := range []string{"LIBSVM", "CSV"} {
		for _, rows := range []int{10000, 40000, 160000} {
			content := samples(rows, 50, 50, format == "CSV")
			seconds := b.Run("certify", "gd", "data="+b.Save("samples", content), "loss=logistic", "lambda=0.01").Seconds
			Row(fmt.Sprintf("%s, %d × 50", format, rows), Megabytes(float64(len(content))), Seconds(seconds), Seconds(seconds*1e6/float64(len(content))))
		}
	}
}

// samples returns a LIBSVM or CSV file of normal features, labelled by a noisy linear rule.
func samples(rows, features, filled int, asCSV bool) (text []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	truth, columns := make([]float64, features), make([]int, features)
	for j := range truth {
		truth[j], columns[j] = random.NormFloat64(), j
		if asCSV {
			text = fmt.Appendf(text, "x%d,", j)
		}
	}
	if asCSV {
		text = append(text, "label\n"...)
	}
	var cells []byte
	for range rows {
		for k := range filled {
			other := k + random.IntN(features-k)
			columns[k], columns[other] = columns[other], columns[k]
		}
		slices.Sort(columns[:filled])
		score, label := 3*random.NormFloat64(), "1"
		cells = cells[:0]
		for _, j := range columns[:filled] {
			x := random.NormFloat64()
			if score += truth[j] * x; asCSV {
				cells = fmt.Appendf(cells, "%.6f,", x)
			} else {
				cells = fmt.Appendf(cells, " %d:%.6f", j+1, x)
			}
		}
		if score < 0 {
			label = "-1"
		}
		if asCSV {
			text = fmt.Appendf(text, "%s%s\n", cells, label)
		} else {
			text = fmt.Appendf(text, "%s%s\n", label, cells)
		}
	}
	return text
}
