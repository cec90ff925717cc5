-- The two-sided p-value of Student's t, from whichever side of the distribution converges quickly.
-- The list names the arguments, so that the continued fraction is planned once.
create or replace macro t_p_value(t, freedom) as
list_transform(
    [case
        when t * t * (freedom + 2) > 3 * freedom
            then [0, freedom / (freedom + t * t), freedom / 2, 0.5]
        else [1, t * t / (freedom + t * t), 0.5, freedom / 2]
    end],
    lambda side: abs(side[1] - incomplete_beta(side[2], side[3], side[4]))
)[1];
