package server

default allow := false

allow if {
	io.jwt.verify_es256(input.token, data.key)
	[_, claims, _] := io.jwt.decode(input.token)
	now := time.now_ns()
	now < claims.exp * 1000000000
	rule := data.rules[input.target]
	now >= rule.from * 1000000
	now < rule.until * 1000000
	input.purpose in rule.purposes
	input.risk <= rule.maxRisk
	input.purpose != data.banned
}

# The same for several calls. One call is not sent through the function, which would slow it.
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
