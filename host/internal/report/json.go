package report

import (
	"bytes"
	"cmp"
	"io"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// WriteJSON prints the fields of all parts, which are structs, as one JSON object.
// Numbers that are not finite become null.
func WriteJSON(w io.Writer, parts ...any) error {
	options := json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.WithIndent("  "),
		json.WithMarshalers(json.JoinMarshalers(json.MarshalToFunc(finiteOrNull), json.MarshalToFunc(writeObject))))
	var members [][]byte
	for _, part := range parts {
		object, err := json.Marshal(part, options)
		if err != nil {
			return err
		}
		if inside := bytes.Trim(object[1:len(object)-1], "\n"); len(inside) > 0 {
			members = append(members, inside)
		}
	}
	_, err := w.Write(bytes.Join([][]byte{[]byte("{"), bytes.Join(members, []byte(",\n")), []byte("}\n")}, []byte("\n")))
	return err
}

func finiteOrNull(encoder *jsontext.Encoder, x float64) error {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return encoder.WriteToken(jsontext.Null)
	}
	return encoder.WriteToken(jsontext.Float(x))
}

func writeObject(encoder *jsontext.Encoder, object Object) error {
	err := encoder.WriteToken(jsontext.BeginObject)
	for _, member := range object.Members() {
		err = cmp.Or(err, encoder.WriteToken(jsontext.String(member.Name)), json.MarshalEncode(encoder, member.Value))
	}
	return cmp.Or(err, encoder.WriteToken(jsontext.EndObject))
}
