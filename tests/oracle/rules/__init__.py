"""Each framework's rules, a module per value of a case's `framework` field.

A module has `QUIRKS`, the names of the framework's bugs, and `rule(layer, on)`, where `on` lists
the quirks to imitate. The rule returns a `Pool`, or a (forward, backward) pair of them where the
framework's backward pass is not the adjoint of its forward pass, or raises `Rejected`.
"""
