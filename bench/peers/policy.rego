package bench

default permits := false

# `input.now` is in milliseconds, as Wasm has no clock.
permits if {
	rule := data.rules[input.target]
	input.action == "execute"
	input.now >= rule.from
	input.now < rule.until
	input.purpose in rule.purposes
	input.risk <= rule.maxRisk
	input.purpose != data.banned
}
