package firstorder

import "github.com/lurie-toolbox/lurie/core/exact"

// Jump returns what row i of a table gets beyond the other rows' rule taken at j = i.
func (m Mode) Jump(table int) Linear {
	return m.Own[table].Plus(exact.Int(-1), m.Others[table].Recast(Own, Read))
}

// Recast returns l with new roles for row j and for its gradients. An empty role drops the term.
func (l Linear) Recast(row, gradient Role) Linear {
	return l.Substitute(func(role Role, k int) Linear {
		switch role {
		case Other:
			role = row
		case OtherRead:
			role = gradient
		}
		if role == "" {
			return nil
		}
		return Variable(role, k)
	})
}
