-- The regularised incomplete beta function by its continued fraction, folded from the deepest
-- term. It converges quickly for x < (a + 1) / (a + b + 2).
-- The linter cannot parse a lambda of two parameters.
create or replace macro incomplete_beta(x, a, b) as
pow(x, a) * pow(1 - x, b) * exp(lgamma(a + b) - lgamma(a) - lgamma(b)) / a
/ (1 + list_reduce(  -- noqa: PRS, LT02
    list_transform(
        range(100, 0, -1),
        lambda i: x / ((a + i - 1) * (a + i))
        * case when i % 2 = 1 then -(a + i // 2) * (a + b + i // 2) else i // 2 * (b - i // 2) end
    ),
    lambda deeper, term: term / (1 + deeper)
));  -- noqa: LT02
