package server

default allow := false

allow if permits(input)

batch := [answer | some call in input.calls; answer := permits(call)]

default permits(_) := false

permits(call) if {
	io.jwt.verify_es256(call.token, data.key)
	[_, claims, _] := io.jwt.decode(call.token)
	now := time.now_ns()
	now < claims.exp * 1000000000
	rule := data.rules[call.target]
	now >= rule.from * 1000000
	now < rule.until * 1000000
	call.purpose in rule.purposes
	call.risk <= rule.maxRisk
	call.purpose != data.banned
}
