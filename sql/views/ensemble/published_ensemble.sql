-- One row per figure in Tables 2 to 11 of Nanni, Brahnam and Lumini (2012), "Combining multiple
-- approaches for gene microarray classification". A figure that is printed twice is here once.
-- paper_table: The first table in which it is printed.
-- dataset: The data set's SPEC, or `(mean)` for the printed average of the nine main data sets.
-- method: Our name for the method, or for a pair of them. `quoted_` marks the paper's label for
-- a figure that it quotes from another study. `fv` is OC in Table 9 and FV in Table 11.
-- metric: `accuracy`, `auc` or `yule_q`.
-- value: From 0 to 1, where the paper prints a percentage.
create or replace view published_ensemble as
with by_dataset (paper_table, method, figures) as (
    values
    (4, 'fi', [100, 93.85, 100, 82.86, 70, 75, 87.5, 98.57, 98.57, 89.59]),
    (4, 'npe', [100, 95.38, 100, 90, 70, 68.33, 90, 97.14, 98.57, 89.93]),
    (4, 'tw', [100, 96.15, 100, 87.14, 70, 75, 85, 95.71, 98.57, 89.73]),
    (4, 'lu', [96.4, 80, 95.56, 71.43, 68.33, 65, 72.5, 88.57, 75.71, 79.27]),
    (4, 'lr', [87.2, 70.77, 93.89, 74.29, 68.33, 65, 65, 72.86, 75.71, 74.78]),
    (4, 'lp3', [91.2, 65.38, 92.22, 61.43, 68.33, 65, 45, 65.71, 68.57, 69.2]),
    (4, 'lp5', [94, 66.15, 82.22, 54.29, 68.33, 65, 45, 65.71, 68.57, 67.69]),
    (4, 'lqpu', [94.8, 84.62, 98.33, 84.29, 68.33, 65, 80, 82.86, 77.14, 81.7]),
    (4, 'fus', [100, 96.15, 100, 88.57, 66.67, 73.33, 90, 100, 98.57, 90.37]),
    (5, 'quoted_hu', [100, 96, 99.3, null, null, null, null, 100, null, null]),
    (5, 'quoted_bo', [100, null, 98.89, null, null, 80.95, null, 94.46, null, null]),
    (5, 'quoted_gh', [null, 90.16, 96.38, null, null, 82.77, null, 94.52, null, null]),
    (5, 'quoted_pa', [null, 76.5, 97.3, 73.7, null, null, null, 100, null, null]),
    (5, 'quoted_ch', [null, 95.09, null, null, null, null, null, 98.61, null, null]),
    (5, 'quoted_cn', [null, null, 99.33, null, null, null, null, 100, null, null]),
    (5, 'quoted_po', [null, null, 99.33, null, null, 90, null, 100, null, null]),
    (5, 'quoted_lu', [null, null, null, null, null, 80.72, 86.83, 97.21, 95.56, null]),
    (5, 'quoted_or', [null, null, null, null, null, 85.6, null, 94.4, 98.7, null]),
    (5, 'quoted_li', [null, null, null, null, null, null, null, 100, null, null]),
    (8, 'fi', [99.97, 95.44, 99.97, 94.53, 61.17, 68.19, 93.61, 99.95, 99.95, 90.3]),
    (8, 'npe', [99.97, 96.5, 99.97, 97.99, 69.13, 65.51, 97.95, 99.95, 99.76, 91.85]),
    (8, 'tw', [99.97, 98.24, 99.97, 91.08, 66.62, 72.1, 98.21, 99.95, 99.95, 91.78]),
    (8, 'lu', [99.72, 87.28, 99.46, 89.93, 49.04, 57.69, 81.33, 99.95, 94.89, 84.36]),
    (8, 'lr', [97.89, 85.31, 99.46, 80.22, 43, 54.52, 64.71, 93.98, 94.08, 79.24]),
    (8, 'lp3', [99.89, 89.47, 99.63, 88.45, 46.73, 59.89, 79.54, 99.23, 95.98, 84.31]),
    (8, 'lp5', [99.89, 90.45, 99.97, 90.58, 49.55, 66, 89.77, 99.77, 98.82, 87.2]),
    (8, 'lqpu', [99.55, 86.52, 98.55, 91.74, 45.44, 45.42, 82.86, 99.05, 94.7, 82.64]),
    (8, 'fus', [99.97, 97.5, 99.97, 97.11, 66.55, 69.02, 98.66, 99.95, 99.95, 92.07]),
    (8, 'wf', [99.97, 97.71, 99.97, 97.33, 66.82, 69.17, 98.72, 99.95, 99.95, 92.18]),
    (9, 'liu2', [99.97, 97, 99.9, 86.5, null, null, null, null, null, null]),
    (9, 'oldtw', [99.97, 96.7, 99.97, 91.1, null, null, null, null, null, null]),
    (9, 'rs_64', [99.97, 94.61, 99.97, 92.6, 58.6, 69.41, 97.7, 99.95, 99.38, 90.24]),
    (9, 'rs_128', [99.97, 95.82, 99.97, 94.7, 54.81, 68.44, 98.21, 99.95, 99.95, 90.2]),
    (9, 'rs_512', [99.97, 95.14, 99.97, 95.52, 61.94, 68.44, 89.77, 99.95, 99.76, 90.05]),
    (9, 'rs_half', [99.97, 96.42, 99.97, 96.83, 52.95, 69.17, 89.77, 99.95, 99.76, 89.42]),
    (9, 'fv', [99.3, 93.47, 99.97, 93.38, 61.75, 63.37, 95.91, 99.95, 98.25, 89.48]),
    (10, 'fi vs npe', [1, 0.96, 0.93, 0.98, 0.99, 0.6, 1, 0.99, 1, null]),
    (10, 'fi vs tw', [1, 0.99, 0.93, 0.94, 0.93, 0.63, 0.98, 1, 1, null]),
    (10, 'npe vs tw', [1, 0.96, 1, 0.93, 0.95, 0.99, 0.99, 0.99, 1, null])
),

validation (method, figures) as (
    values
    ('rs_64', [76.41, 65.12]),
    ('rs_128', [76.41, 68.54]),
    ('rs_512', [75.72, 69.03]),
    ('ffacsa2', [64.58, 65.76]),
    ('fv', [69.56, 66.27]),
    ('fi', [73.5, 71.53]),
    ('npe', [67.93, 73.02]),
    ('tw', [72.97, 67.04]),
    ('wf', [74.19, 71.31])
),

by_count (paper_table, method, figures) as (
    values
    (2, 'fi', [87.5, 87.97, 89.59]),
    (2, 'gi', [78.47, 83.24, 85.53]),
    (2, 'mr', [84.44, 87.14, 87.25]),
    (2, 'sb', [80.61, 80.61, 80.61]),
    (2, 'tt', [84.39, 85.45, 86.24]),
    (2, 'ffacsa2', [87.26, 86.76, 87.67]),
    (2, 'svmrfe', [88.77, 88.95, 89.48]),
    (2, 'sffs', [88.85, 88.1, 88.48]),
    (3, 'lle', [86.25, 86.42, 86.25]),
    (3, 'olda', [89.06, 89.06, 89.06]),
    (3, 'onpp', [86.6, 87.4, 87.69]),
    (3, 'npe', [89.93, 89.93, 89.93]),
    (6, 'fi', [89.7, 89.62, 90.3]),
    (6, 'gi', [79.17, 86.56, 87.2]),
    (6, 'mr', [86.62, 89.21, 88.63]),
    (6, 'sb', [85.22, 85.22, 85.22]),
    (6, 'tt', [84.01, 85.58, 86.34]),
    (6, 'ffacsa2', [89.51, 90.63, 90.4]),
    (6, 'svmrfe', [89.67, 90.06, 90.17]),
    (6, 'sffs', [89.7, 89.62, 90.3]),
    (7, 'lle', [89.49, 89.8, 90.33]),
    (7, 'olda', [89.53, 89.53, 89.53]),
    (7, 'onpp', [90.06, 91.01, 91.69]),
    (7, 'npe', [91.79, 91.83, 91.85])
),

printed as (
    select
        paper_table,
        unnest([
            'ovarian', 'prostate', 'lung', 'breast:part=train', 'cns', 'colon', 'duke', 'golub',
            'dlbcl', '(mean)'
        ]) as dataset,
        method,
        unnest(figures) as figure
    from by_dataset
    union all
    select
        11 as paper_table,
        unnest(['wang', 'beer']) as dataset,
        method,
        unnest(figures) as figure
    from validation
    union all
    select
        paper_table,
        '(mean)' as dataset,
        method || unnest(
            case when paper_table in (2, 6) then ['_150', '_300', ''] else ['_20', '_30', ''] end
        ) as method,
        unnest(figures) as figure
    from by_count
)

select
    min(paper_table) as paper_table,
    dataset,
    method,
    case
        when paper_table <= 5 then 'accuracy'
        when paper_table = 10 then 'yule_q'
        else 'auc'
    end as metric,
    round(figure::double / case when paper_table = 10 then 1 else 100 end, 4) as value
from printed
where figure is not null
group by all;
