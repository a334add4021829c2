// Benchmarks with a published DB, and fails on a regression. The agent needs no GPU.
pipeline {
  agent any
  triggers { cron('H 2 * * *') }
  parameters {
    string(name: 'JOB', defaultValue: 'gemm.toml', description: 'What to benchmark')
    string(name: 'DB', defaultValue: 'mlir', description: 'NAME for the latest, or NAME@VERSION')
  }
  environment {
    WINNOW_ACCESS = credentials('winnow-nightly')  // A secret file, issued with --may-publish.
    // A job's first build does not put its parameters in the environment.
    JOB = "${params.JOB}"
    DB = "${params.DB}"
  }
  stages {
    stage('Benchmark') {
      steps {
        script {
          def found = sh(returnStatus: true, script: 'rm -f report.html; winnow fetch "$DB" --for "$JOB" --max-age 30d --out db.json')
          if (found == 0) {
            sh 'winnow bench "$JOB" --db "$DB" --out report.html'
          } else if (found == 2) {
            unstable('There is no usable tuning DB, so these times are untuned')
            sh 'winnow bench "$JOB" --db "$DB" --allow-untuned --out report.html'
          } else {
            error('The coordinator cannot be reached')
          }
        }
      }
      post { always { archiveArtifacts artifacts: 'report.html', allowEmptyArchive: true } }
    }
  }
}
