-- Goodnight's sweep, on every pivot but the first and the last, of a covariance matrix that is
-- bordered by its means. It is a list of rows, of which only the upper triangle counts. The row and
-- column of a constant or collinear term become zero.
-- The linter cannot parse a lambda of two parameters.
create or replace macro sweep(matrix) as
list_reduce(  -- noqa: PRS
    list_resize([matrix], len(matrix) - 1, matrix),
    lambda a, unswept, k: list_transform(a, lambda entries, i: list_transform(
        entries,
        lambda entry, j: case when i = k or j = k then 0 else entry end - case
            when a[k][k] <= 1e-10 * unswept[k][k] + 1e-20 * unswept[1][k] ** 2 then 0
            else
                case when i = k then -1 else a[least(i, k)][greatest(i, k)] end
                * case when j = k then -1 else a[least(j, k)][greatest(j, k)] end / a[k][k]
        end
    ))
);
