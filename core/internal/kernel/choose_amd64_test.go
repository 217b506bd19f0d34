//go:build !purego

package kernel

import "testing"

func TestNarrowerInstructionSets(t *testing.T) {
	defer func(avx2, avx512 bool) { useAVX2, useAVX512 = avx2, avx512 }(useAVX2, useAVX512)
	useAVX512 = false
	t.Run("AVX2", TestKernels)
	t.Run("AVX2 lanes", TestLanesAgreeWithTheirPlainTwins)
	t.Run("AVX2 descent", TestDescentAgreesWithItsPlainTwin)
	useAVX2 = false
	t.Run("plain", TestKernels)
}
