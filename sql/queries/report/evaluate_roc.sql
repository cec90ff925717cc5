-- One row per threshold of the ROC curves that a report draws. With two classes they are the
-- positive class's, by each classifier at its best gene count; with more, the winner's by class.
with classes as (
    select * from run_datasets
    where run_id = $run_id
),

leaders as (
    select *
    from method_intervals
    where run_id = $run_id
    qualify
        row_number() over (
            partition by dataset, classifier
            order by is_winner desc, round(balanced_accuracy, 9) desc, n_genes asc
        ) = 1
)

select
    curves.dataset,
    leaders.label,
    curves.class,
    curves.threshold,
    curves.false_positive_rate,
    curves.true_positive_rate,
    round(areas.auc, 9) as auc
from score_roc as curves
inner join classes on curves.dataset = classes.dataset
inner join leaders on curves.dataset = leaders.dataset and curves.method = leaders.method
inner join class_auc as areas
    on
        curves.run_id = areas.run_id and curves.dataset = areas.dataset
        and curves.method = areas.method and curves.class = areas.class
where
    curves.run_id = $run_id and areas.auc is not null
    and case
        when classes.n_classes = 2 then curves.class = classes.positive_class
        else leaders.is_winner
    end
order by curves.dataset asc, leaders.classifier asc, curves.class asc, curves.threshold desc;
