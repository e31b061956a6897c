package slate_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"ratchet/internal/files"
	"ratchet/internal/loop/slate"
	"ratchet/internal/testing/fixture"
)

func TestPicturesKeepOnlyTheirPixels(t *testing.T) {
	const afterHeader = 33
	bare, text := slate.BlankPNG(4, 4), []byte("tEXtAuthor\x00the champion")
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(text)-4)), text,
		binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(text)))
	signed := slices.Concat(bare[:afterHeader], chunk, bare[afterHeader:])
	clean := slate.Scrubber{}.Tree(files.Tree{
		"a.png":    {Data: signed},
		"torn.png": {Data: signed[:70]},
	})
	if !bytes.Equal(clean["a.png"].Data, bare) ||
		!slices.Equal(clean.Names(), []string{"a.png", "torn.png.txt"}) {
		t.Errorf("got %q", clean.Names())
	}
	other := files.Tree{
		"a.png":        {Data: slate.BlankPNG(5, 5)},
		"torn.png.txt": clean["torn.png.txt"],
	}
	if uneven, changed := slate.Differences(clean, other), slate.Changed(clean, other); len(uneven) > 0 || !slices.Equal(changed, []string{"a.png"}) {
		t.Errorf("uneven: %q; changed: %q", uneven, changed)
	}
}

func TestLargePictureIsHalved(t *testing.T) {
	fixture.Slow(t)
	noise := image.NewNRGBA(image.Rect(0, 0, 1201, 1201))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	var large bytes.Buffer
	if err := png.Encode(&large, noise); err != nil {
		t.Fatal(err)
	}
	small, err := slate.CleanPNG(large.Bytes())
	if size, _ := png.DecodeConfig(bytes.NewReader(small)); err != nil || size.Width != 601 {
		t.Errorf("it is %d wide: %v", size.Width, err)
	}
}
