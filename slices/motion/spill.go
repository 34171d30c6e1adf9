package motion

import (
	"os"

	"troupe/storage/disk"
)

// spillFile holds the frames that a QE has had to take before it could use them.
// It has no name, so it goes when it is closed or the process dies.
type spillFile struct {
	dir  string
	file *os.File
	size int64
}

type extent struct {
	offset int64
	length int
}

// spillFullEdges makes room on every edge whose sender may be waiting for this QE.
func (p *Port) spillFullEdges() error {
	for _, receiver := range p.receivers {
		if receiver == nil || receiver.port != p {
			continue
		}
		for at := range receiver.edges {
			if err := receiver.spillIfFull(at); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Receiver) spillIfFull(at int) error {
	edge := &r.edges[at]
	var full []frame
	r.port.mu.Lock()
	if len(edge.queue) >= r.port.hub.window.Frames {
		full, edge.queue = edge.queue, nil
	}
	r.port.mu.Unlock()
	if full == nil {
		return nil
	}
	for _, f := range full {
		written, err := r.port.spill.write(f.payload)
		if err != nil {
			return err
		}
		edge.spilled = append(edge.spilled, frame{kind: f.kind, extent: written})
	}
	// These may be the very frames that the QE is waiting for.
	r.port.signal()
	return r.credit(at, len(full))
}

func (s *spillFile) write(payload []byte) (written extent, err error) {
	if err := disk.CheckSpace(s.dir, disk.RowsReserveBytes+int64(len(payload))); err != nil {
		return written, err
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, "spill"); err != nil {
			return written, err
		}
		if err := os.Remove(s.file.Name()); err != nil {
			return written, err
		}
	}
	written = extent{s.size, len(payload)}
	s.size += int64(len(payload))
	_, err = s.file.WriteAt(payload, written.offset)
	return written, err
}

func (s *spillFile) read(at extent) ([]byte, error) {
	payload := make([]byte, at.length)
	_, err := s.file.ReadAt(payload, at.offset)
	return payload, err
}

func (s *spillFile) close() {
	if s != nil && s.file != nil {
		_ = s.file.Close() // Nothing in it is wanted any more.
	}
}

// SpilledBytes returns how much the QE has written to its file.
func (p *Port) SpilledBytes() int64 {
	if p.spill == nil {
		return 0
	}
	return p.spill.size
}
