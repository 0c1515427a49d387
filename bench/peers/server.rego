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
