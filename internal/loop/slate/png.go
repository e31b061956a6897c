package slate

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/png"
)

// The limits of a picture in evidence.
const maxPixels, maxPNGBytes = 40_000_000, 4 << 20

// IsPNG reports whether data begins as a PNG picture does.
func IsPNG(data []byte) bool { return bytes.HasPrefix(data, []byte("\x89PNG\r\n\x1a\n")) }

// DecodePNG returns a picture's pixels, unless it has too many.
func DecodePNG(data []byte) (*image.RGBA, error) {
	size, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if int64(size.Width)*int64(size.Height) > maxPixels {
		return nil, fmt.Errorf("it has over %d million pixels", maxPixels/1_000_000)
	}
	decoded, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	picture := image.NewRGBA(decoded.Bounds())
	draw.Draw(picture, picture.Rect, decoded, image.Point{}, draw.Src)
	return picture, nil
}

// CleanPNG re-encodes a picture, so that only its pixels are left: the same
// ones always give the same bytes. It is halved until it fits in 4 MiB.
func CleanPNG(data []byte) ([]byte, error) {
	picture, err := DecodePNG(data)
	if err != nil {
		return nil, err
	}
	for data = encode(picture); len(data) > maxPNGBytes; data = encode(picture) {
		picture = halve(picture)
	}
	return data, nil
}

// BlankPNG returns a black picture.
func BlankPNG(width, height int) []byte {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(picture, picture.Rect, image.Black, image.Point{}, draw.Src)
	return encode(picture)
}

func encode(picture *image.RGBA) []byte {
	var b bytes.Buffer
	_ = png.Encode(&b, picture) // it fails only for an empty picture, which no PNG holds
	return b.Bytes()
}

// halve averages each square of four pixels.
func halve(from *image.RGBA) *image.RGBA {
	width, height := from.Rect.Dx(), from.Rect.Dy()
	to := image.NewRGBA(image.Rect(0, 0, (width+1)/2, (height+1)/2))
	for i := range to.Pix {
		x, y, sum := i%to.Stride/4*2, i/to.Stride*2, 0
		for corner := range 4 {
			at := from.PixOffset(min(x+corner%2, width-1), min(y+corner/2, height-1))
			sum += int(from.Pix[at+i%4])
		}
		to.Pix[i] = uint8(sum / 4)
	}
	return to
}
