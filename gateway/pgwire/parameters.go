package pgwire

import (
	"slices"

	"github.com/jackc/pgproto3/v2"

	"troupe/sql/charset"
	"troupe/sql/sqlerr"
	"troupe/sql/types"
)

// parameterValues converts the parameters of a Bind message.
func parameterValues(m *pgproto3.Bind, p *prepared, clock types.Clock, encoding charset.Encoding) ([]types.Value, error) {
	count := len(m.Parameters)
	if codes := len(m.ParameterFormatCodes); codes > 1 && codes != count {
		return nil, protocolError("bind message has %d parameter formats but %d parameters", codes, count)
	}
	if count != len(p.params) {
		return nil, protocolError(`bind message supplies %d parameters, but prepared statement "%s" requires %d`,
			count, m.PreparedStatement, len(p.params))
	}
	formats, err := expandFormats(m.ParameterFormatCodes, count)
	if err != nil || p.statement == nil {
		return nil, err
	}
	values := make([]types.Value, count)
	for i, data := range m.Parameters {
		if values[i], err = parameterValue(p.params[i], data, formats[i], clock, encoding); err == nil {
			continue
		}
		if m.DestinationPortal == "" {
			return nil, sqlerr.From(err).WithContext("unnamed portal parameter $%d", i+1)
		}
		return nil, sqlerr.From(err).WithContext(`portal "%s" parameter $%d`, m.DestinationPortal, i+1)
	}
	return values, nil
}

func parameterValue(t types.Type, data []byte, format int16, clock types.Clock, encoding charset.Encoding) (types.Value, error) {
	if data == nil {
		return types.Null, nil
	}
	if format == pgproto3.BinaryFormat {
		return encoding.ParseBinary(t, data)
	}
	data, err := encoding.Decode(data)
	if err != nil {
		return types.Null, err
	}
	return clock.Parse(t, data)
}

// resultFormats returns a format for each column.
func resultFormats(codes []int16, columns []Column) ([]int16, error) {
	if columns == nil {
		return nil, nil
	}
	if len(codes) > 1 && len(codes) != len(columns) {
		return nil, protocolError("bind message has %d result formats but query has %d columns", len(codes), len(columns))
	}
	return expandFormats(codes, len(columns))
}

// expandFormats undoes the protocol's shorthand: no code means text, and one code applies to all.
func expandFormats(codes []int16, count int) ([]int16, error) {
	switch len(codes) {
	case 0:
		codes = make([]int16, count)
	case 1:
		codes = slices.Repeat(codes, count)
	}
	for _, code := range codes {
		if code != pgproto3.TextFormat && code != pgproto3.BinaryFormat {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "unsupported format code: %d", code)
		}
	}
	return codes, nil
}
