package motion

import (
	"troupe/slices/spill"
	"troupe/slices/task"
)

// NewFile returns a temporary file for one of the QE's operators.
func (p *Port) NewFile(meter *task.Meter) *spill.File {
	return spill.NewFile(p.hub.spillDir, p.task.Budget(), meter)
}

// spillFullEdges makes room on every edge whose sender may be waiting for this QE.
func (p *Port) spillFullEdges() error {
	for _, receiver := range p.receivers {
		if receiver == nil || receiver.port != p || receiver.stopped {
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
		written, err := r.file.Write(f.payload)
		if err != nil {
			return err
		}
		edge.spilled = append(edge.spilled, frame{kind: f.kind, extent: written})
	}
	// These may be the very frames that the QE is waiting for.
	r.port.signal()
	return r.credit(at, len(full))
}
