package store

import (
	"encoding/binary"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"gittasks/gitstore"
	"gittasks/internal/task"
)

// A task's record in the cache is its Meta and doubts, or why it is broken. Decoding one
// copies no text, which is most of why a warm read is fast.
const (
	metaRecord = iota + 1
	brokenRecord
)

func recordOf(file string, data []byte, err error) string {
	var t task.Task
	var doubts []task.Doubt
	if err == nil {
		t, doubts, err = task.Inspect(file, data)
	}
	if err != nil {
		var out encoder
		line, cause := causeOf(err)
		out.number(brokenRecord, int64(line))
		out.text(cause)
		return string(out)
	}
	return metaRecordOf(t.Meta, doubts)
}

func metaRecordOf(meta task.Meta, doubts []task.Doubt) string {
	var out encoder
	out.number(metaRecord)
	meta.Path = "" // the entry has it
	for _, field := range reflect.ValueOf(meta).Fields() {
		switch field.Kind() {
		case reflect.String:
			out.text(field.String())
		case reflect.Int:
			out.number(field.Int())
		case reflect.Slice:
			out.number(int64(field.Len()))
			out.text(field.Interface().([]string)...)
		default:
			moment := field.Interface().(time.Time)
			out.number(moment.Unix(), int64(moment.Nanosecond()))
		}
	}
	for _, doubt := range doubts {
		out.number(int64(doubt.Line))
		out.text(doubt.Cause)
	}
	return string(out)
}

// recordReader decodes records. It finds the fields of Meta by reflection only
// once, since doing so for each record would double the time.
type recordReader struct {
	meta   task.Meta
	fields []any // pointers into meta
}

func newRecordReader() *recordReader {
	r := &recordReader{}
	for _, field := range reflect.ValueOf(&r.meta).Elem().Fields() {
		pointer := field.Addr()
		if field.Kind() == reflect.String {
			pointer = pointer.Convert(reflect.TypeFor[*string]())
		}
		r.fields = append(r.fields, pointer.Interface())
	}
	return r
}

// decode gives a Meta that the next call overwrites.
func (r *recordReader) decode(file, record string) (_ *task.Meta, doubts []task.Doubt, _ *task.Problem) {
	in := decoder{record}
	if in.number() == brokenRecord {
		problem := brokenFile(file, int(in.number()), in.text())
		return nil, nil, &problem
	}
	for _, field := range r.fields {
		switch field := field.(type) {
		case *string:
			*field = in.text()
		case *int:
			*field = int(in.number())
		case *[]string:
			*field = in.texts()
		case *time.Time:
			*field = time.Unix(in.number(), in.number()).UTC()
		}
	}
	for in.rest != "" {
		doubts = append(doubts, task.Doubt{Line: int(in.number()), Cause: in.text()})
	}
	r.meta.Path, r.meta.Status, r.meta.Priority = file, constantFor(r.meta.Status, task.Statuses()), constantFor(r.meta.Priority, task.Priorities())
	return &r.meta, doubts, nil
}

// constantFor gives the constant that equals a value. A walk over all tasks then compares a few bytes that
// are in the processor's cache, rather than fetching each task's record.
func constantFor[T ~string](value T, constants []T) T {
	if i := slices.Index(constants, value); i >= 0 {
		return constants[i]
	}
	return value
}

type encoder []byte

func (e *encoder) number(numbers ...int64) {
	for _, n := range numbers {
		*e = binary.AppendVarint(*e, n)
	}
}

func (e *encoder) text(texts ...string) {
	for _, text := range texts {
		e.number(int64(len(text)))
		*e = append(*e, text...)
	}
}

func (e *encoder) entry(file gitstore.File, record string) {
	e.text(file.Path)
	e.number(file.Stamp.Size, file.Stamp.ModTime, file.Stamp.ChangeTime, int64(file.Stamp.Inode))
	e.text(file.Stamp.Blob, record)
}

// decoder reads what encoder wrote. The cache's checksum vouches for the input.
type decoder struct{ rest string }

func (d *decoder) number() int64 {
	if first := d.rest[0]; first < 0x80 && first%2 == 0 { // Most numbers are short lengths.
		d.rest = d.rest[1:]
		return int64(first / 2)
	}
	n, width := binary.Varint(unsafe.Slice(unsafe.StringData(d.rest), len(d.rest)))
	d.rest = d.rest[width:]
	return n
}

func (d *decoder) text() string {
	length := d.number()
	text := d.rest[:length]
	d.rest = d.rest[length:]
	return text
}

func (d *decoder) texts() []string {
	var texts []string
	for range d.number() {
		texts = append(texts, d.text())
	}
	return texts
}

func (d *decoder) entry() (file gitstore.File, record string) {
	file.Path = d.text()
	file.Stamp = gitstore.Stamp{Size: d.number(), ModTime: d.number(), ChangeTime: d.number(), Inode: uint64(d.number()), Blob: d.text()}
	return file, d.text()
}
