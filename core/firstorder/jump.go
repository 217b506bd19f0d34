package firstorder

import "github.com/lurie-toolbox/lurie/core/exact"

// Jump returns what row i of a table gets beyond the other rows' rule taken at j = i.
func (m Mode) Jump(table int) Linear {
	return m.Own[table].Minus(m.Others[table].Recast(Own, Read))
}

// NextMean returns the next mean of a table with n rows. In it, OtherRead stands for the mean of the ∇f_j.
func (m Mode) NextMean(table int, n exact.Number) Linear {
	return m.Others[table].Recast(Mean, OtherRead).Plus(n.Inv(), m.Jump(table))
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
